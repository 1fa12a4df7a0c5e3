/* workflows.c - The workflows table, and who has accepted what. */
#include "common/api/page.h"
#include "services/missions/workflows/operations.h"
#include "services/missions/workflows/plan.h"

/* For `workflows w`, as the person $3 sees it. */
#define SUMMARY_COLUMNS                                                                            \
    "id, owner_id, (SELECT name FROM users WHERE id = w.owner_id) AS owner_name, name,"            \
    " description, visibility, version, is_accepted(w, $3) AS accepted,"                           \
    " plan->'agents' ? '' AS needs_agent, updated_at, created_at"

#define NAME_FIELD "name", FIELD_TEXT, .about = "From its definition."
#define VISIBILITY_FIELD                                                                           \
    "visibility", FIELD_TEXT, .choices = "private team", .about = "Who may read it and run it."
#define GIVEN_DEFINITION_FIELD DEFINITION_FIELD, .max = MAX_DEFINITION_CHARS
#define SUMMARY_FIELDS                                                                             \
    ID_FIELD, OWNER_FIELD, { "owner_name", FIELD_TEXT, .about = "That person's name." },           \
        { NAME_FIELD }, { "description", FIELD_TEXT, .about = "From its definition." },            \
        { VISIBILITY_FIELD },                                                                      \
        { "version", FIELD_INTEGER, .about = "Goes up with each change to its definition." },      \
        { "accepted", FIELD_BOOLEAN, .about = "It is yours, or you have accepted this version." }, \
        { "needs_agent", FIELD_BOOLEAN, .about = "A step names no agent, so a run must." },        \
        { "updated_at", FIELD_TIME, .about = "When it last changed." }, CREATED_FIELD

const Shape outline_shape = {
    .name = "WorkflowOutlineStep",
    .columns = "id kind parent summary",
    .fields = FIELDS(
        { "id", FIELD_TEXT, .about = "As the definition has it." },
        { "kind", FIELD_TEXT, .choices = "turn approval branch repeat parallel for_each sequence",
          .about = "What it does." },
        { "parent", FIELD_TEXT, .nullable = true, .about = "The step that holds it." },
        { "in_else", FIELD_BOOLEAN, .about = "It runs if that branch's test does not pass." },
        { "summary", FIELD_TEXT, .about = "In a line." },
        { "check", FIELD_TEXT, .nullable = true, .about = "The command that must pass." }),
};

static const Shape summary_shape = {
    .name = "WorkflowSummary",
    .columns = "id name visibility version accepted description",
    .fields = FIELDS(SUMMARY_FIELDS),
};

static const Shape workflow_shape = {
    .name = "Workflow",
    .fields = FIELDS(SUMMARY_FIELDS, { DEFINITION_FIELD }, { OUTLINE_FIELD }),
};

static const Shape input_shape = {
    .fields = FIELDS({ GIVEN_DEFINITION_FIELD }, { VISIBILITY_FIELD, .fallback = "\"private\"" }),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " SUMMARY_COLUMNS ", definition, outline FROM workflows w"
                           " WHERE id = $1 AND may_see(w, $2)",
                           DB_ARGS(id, request->user.text, request->user.text), "workflow", error);
}

static json_t *get_workflow(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *list_workflows(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " SUMMARY_COLUMNS ", id AS _cursor FROM workflows w"
                      " WHERE may_see(w, $3) AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *check_workflow(Request *request, GError **error)
{
    json_auto_t *plan = plan_compile(request_text(request, "definition"), error);
    return plan ? json_pack("{s:s, s:o}", "name", json_get_text(plan, "name"), "outline",
                            plan_outline(plan))
                : NULL;
}

/* Makes the workflow, or gives the one that there is the request's definition. */
static bool store(Request *request, const char *id, GError **error)
{
    const char *definition = request_text(request, "definition");
    json_auto_t *plan = plan_compile(definition, error);
    if (!plan)
        return false;

    json_auto_t *outline = plan_outline(plan);
    g_autofree char *plan_text = json_format(plan);
    g_autofree char *outline_text = json_format(outline);
    db_defer(
        request->db,
        "INSERT INTO workflows AS old (id, owner_id, visibility, definition, plan, outline, name, description)"
        " VALUES ($1, $2, coalesce($3::visibility, 'private'), $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE"
        " SET visibility = coalesce($3, old.visibility), definition = $4, plan = $5, outline = $6, name = $7,"
        " description = $8, version = old.version + (old.definition <> $4)::integer, updated_at = now()",
        DB_ARGS(id, request->user.text, request_text(request, "visibility"), definition, plan_text,
                outline_text, json_get_text(plan, "name"), json_get_text(plan, "description")),
        NULL);
    return true;
}

static json_t *create_workflow(Request *request, GError **error)
{
    const Id id = id_new();
    return store(request, id.text, error) ? fetch(request, id.text, error) : NULL;
}

static PGresult *lock(Request *request, GError **error)
{
    return db_query_one(request->db,
                        "SELECT owner_id = $2 AS is_own, version FROM workflows w"
                        " WHERE id = $1 AND may_see(w, $2) FOR UPDATE",
                        DB_ARGS(request->id.text, request->user.text), "workflow", error);
}

static bool lock_own(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = lock(request, error);
    return rows && (row_bool(rows, 0, "is_own") ||
                    fail(error, APP_ERROR_FORBIDDEN,
                         "Only its owner may change a workflow. Make a copy of your own."));
}

static json_t *update_workflow(Request *request, GError **error)
{
    if (!lock_own(request, error))
        return NULL;
    if (!request_text(request, "definition"))
        db_defer(
            request->db,
            "UPDATE workflows SET visibility = coalesce($2, visibility), updated_at = now() WHERE id = $1",
            DB_ARGS(request->id.text, request_text(request, "visibility")), NULL);
    else if (!store(request, request->id.text, error))
        return NULL;
    return get_workflow(request, error);
}

static json_t *delete_workflow(Request *request, GError **error)
{
    if (!lock_own(request, error))
        return NULL;
    db_defer(request->db, "DELETE FROM workflows WHERE id = $1", DB_ARGS(request->id.text), NULL);
    return json_null();
}

static json_t *accept_workflow(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = lock(request, error);
    if (!rows)
        return NULL;
    const char *version = row_text(rows, 0, "version");
    if (row_int(rows, 0, "version") != json_get_int(request->input, "version"))
        return fail_null(error, APP_ERROR_CONFLICT, "It is now at version %s. Read that first.",
                         version);

    db_defer(request->db,
             "INSERT INTO workflow_acceptances VALUES ($1, $2, $3)"
             " ON CONFLICT (workflow_id, owner_id) DO UPDATE SET version = $3",
             DB_ARGS(request->id.text, request->user.text, version), NULL);
    return get_workflow(request, error);
}

const Operation workflow_operations[] = {
    { "POST", "/api/workflows", "workflows create", ACCESS_MEMBER, create_workflow,
      "Save a workflow: steps to run again and again", .body = &input_shape,
      .output = &workflow_shape, .status = 201, .transaction = true },
    { "POST", "/api/workflows/check", "workflows check", ACCESS_MEMBER, check_workflow,
      "Check a definition and outline it, without saving it",
      .body = SHAPE({ GIVEN_DEFINITION_FIELD }), .output = SHAPE({ NAME_FIELD }, { OUTLINE_FIELD }),
      .audit = AUDIT_NEVER },
    { "GET", "/api/workflows", "workflows list", ACCESS_VIEWER, list_workflows,
      "List your workflows and the team's", .query = &page_query, .output = &summary_shape,
      .list = true, .tool = true },
    { "GET", "/api/workflows/{id}", "workflows get", ACCESS_VIEWER, get_workflow, "Show a workflow",
      .output = &workflow_shape },
    { "PATCH", "/api/workflows/{id}", "workflows update", ACCESS_MEMBER, update_workflow,
      "Change a workflow; runs that have begun keep their own copy", .body = &input_shape,
      .output = &workflow_shape, .transaction = true },
    { "POST", "/api/workflows/{id}/accept", "workflows accept", ACCESS_MEMBER, accept_workflow,
      "Let a version of someone else's workflow run as you",
      .body = SHAPE({ "version", FIELD_INTEGER, .min = 1, .about = "The one that you have read." }),
      .output = &workflow_shape, .transaction = true },
    { "DELETE", "/api/workflows/{id}", "workflows delete", ACCESS_MEMBER, delete_workflow,
      "Delete a workflow; its runs stay", .transaction = true },
    { 0 },
};
