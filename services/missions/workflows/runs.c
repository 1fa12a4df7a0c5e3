/* runs.c - Starting, reading, stopping and retrying workflows' runs. */
#include "services/missions/workflows/runs.h"

#include "common/api/reference.h"
#include "common/audit.h"
#include "common/hint.h"
#include "common/workflow/start.h"
#include "services/missions/graph/command.h"
#include "services/missions/graph/step.h"
#include "services/missions/workflows/operations.h"
#include "services/missions/workflows/plan.h"

#define SHOWN_CHARS "4000"

/* For `workflow_runs r`. */
#define SUMMARY_COLUMNS                                                                                      \
    "id, owner_id, workflow_id, name, version, source, error, created_at, finished_at,"                      \
    " CASE WHEN EXISTS (SELECT FROM workflow_approvals a WHERE (a.owner_id, a.run_id) = (r.owner_id, r.id))" \
    " THEN 'waiting' ELSE status END AS status"

#define SUMMARY_FIELDS                                                                             \
    ID_FIELD, OWNER_FIELD,                                                                         \
        { "workflow_id", FIELD_ID, .about = "Its workflow, which may be gone." },                  \
        { "name", FIELD_TEXT, .about = "That workflow's, as it was." },                            \
        { "version", FIELD_INTEGER, .about = "The version that it runs." },                        \
        { "source", FIELD_TEXT, .choices = "person agent schedule webhook",                        \
          .about = "What started it." },                                                           \
        { "status", FIELD_TEXT, .choices = "running waiting completed failed cancelled",           \
          .about = "It is waiting while a step needs your approval." },                            \
        { "error", FIELD_TEXT, .nullable = true, .about = "Why it did not complete." },            \
        CREATED_FIELD,                                                                             \
    {                                                                                              \
        "finished_at", FIELD_TIME, .nullable = true, .about = "When it ended."                     \
    }

static const Shape summary_shape = {
    .name = "WorkflowRunSummary",
    .columns = "id name status source created_at error",
    .fields = FIELDS(SUMMARY_FIELDS),
};

const Shape workflow_run_shape = {
    .name = "WorkflowRun",
    .fields = FIELDS(SUMMARY_FIELDS, { "input", FIELD_TEXT, .about = "What it was given." },
                     { "result", FIELD_TEXT, .nullable = true, .about = "Its last step's." },
                     { HELD_UP_FIELD }, { DEFINITION_FIELD }, { OUTLINE_FIELD }),
};

static const Shape step_shape = {
    .name = "WorkflowStep",
    .columns = "step round index status result error",
    .fields = FIELDS(
        ID_FIELD, { "step", FIELD_TEXT, .about = "Its id in the definition." },
        { "round", FIELD_INTEGER, .nullable = true, .about = "Of the nearest repeat, from 1." },
        { "index", FIELD_INTEGER, .nullable = true, .about = "Of the nearest for_each, from 1." },
        { "item", FIELD_TEXT, .nullable = true, .about = "The start of that item." },
        { "status", FIELD_TEXT, .choices = "queued running waiting completed failed cancelled",
          .about = "It is waiting if it needs your approval." },
        { "attempts", FIELD_INTEGER, .about = "Begun so far." },
        { "chat_id", FIELD_ID, .nullable = true, .about = "Where its agent works." },
        { "result", FIELD_TEXT, .nullable = true,
          .about = "Its first " SHOWN_CHARS " characters." },
        { "result_is_cut", FIELD_BOOLEAN, .about = "There is more, which its chat has." },
        { "error", FIELD_TEXT, .nullable = true,
          .about = "Why it, or its last attempt, did not complete." },
        { "started_at", FIELD_TIME, .nullable = true, .about = "When it began." },
        { "finished_at", FIELD_TIME, .nullable = true, .about = "When it ended." }),
};

/* Reading */

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT " SUMMARY_COLUMNS ", input, definition, outline, " HELD_UP_COLUMN(
            "r.id") ","
                    " (SELECT result FROM nodes WHERE graph_id = r.id AND number = 1)"
                    " FROM workflow_runs r WHERE id = $1 AND owner_id = $2",
        DB_ARGS(id, request->user.text), "workflow run", error);
}

json_t *workflow_run_answer(Request *request, const Graph *graph, GError **error)
{
    return graph_step(graph, error) ? fetch(request, graph->id.text, error) : NULL;
}

static json_t *get_run(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

#define SELECT_RUNS                                                                                \
    "SELECT " SUMMARY_COLUMNS ", id AS _cursor FROM workflow_runs r WHERE owner_id = $3"
#define NEWEST_FIRST                                                                               \
    " AND id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff') ORDER BY id DESC LIMIT $2"

/* Each of the two has an index of its own. */
static json_t *list_runs(Request *request, GError **error)
{
    const char *workflow_id = request_text(request, "workflow_id");
    if (!workflow_id)
        return page_fetch(request, SELECT_RUNS NEWEST_FIRST,
                          DB_ARGS(PAGE_VALUES(request), request->user.text), error);
    return page_fetch(request, SELECT_RUNS " AND workflow_id = $4" NEWEST_FIRST,
                      DB_ARGS(PAGE_VALUES(request), request->user.text, workflow_id), error);
}

static bool check_own(Request *request, GError **error)
{
    return reference_check(request, request->id.text,
                           "SELECT FROM workflow_runs WHERE owner_id = $1 AND id = $2",
                           "workflow run", error);
}

static json_t *list_steps(Request *request, GError **error)
{
    if (!check_own(request, error))
        return NULL;
    return page_fetch(
        request,
        "SELECT id, title AS step, data->'round' AS round, data->'index' AS index,"
        " left(data->>'item', 200) AS item, CASE WHEN status = 'ready' THEN 'queued'"
        "  WHEN status = 'checking' OR status = 'waiting' AND NOT data ? 'asks_person' THEN 'running'"
        "  ELSE status::text END AS status, attempts, chat_id, left(result, " SHOWN_CHARS
        ") AS result,"
        " coalesce(length(result) > " SHOWN_CHARS ", false) AS result_is_cut,"
        " CASE WHEN status <> 'waiting' THEN error END AS error, started_at, finished_at, number AS _cursor"
        " FROM nodes WHERE graph_id = $3 AND number > greatest($1::bigint, 1) ORDER BY number LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

/* Starting */

typedef struct {
    Request *request;
    Origin origin;
    json_t *record;
} Launch;

/* An agent that names no agent means itself. */
static bool choose_agent(Request *request, Id *agent, GError **error)
{
    const char *given = request_text(request, "agent_id");
    *agent = id_from(given ?: "");
    if (given || !request->by_agent)
        return reference_check(request, given,
                               "SELECT FROM agents a WHERE id = $2 AND may(a, $1, 'participate')",
                               "agent", error);

    g_autoptr(PGresult) chat = db_query_one(
        request->db,
        "SELECT agent_id FROM chats WHERE id = (SELECT chat_id FROM runs WHERE id = $1)",
        DB_ARGS(request->run.text), "run", error);
    if (chat)
        *agent = id_from(row_text(chat, 0, "agent_id") ?: "");
    return chat != NULL;
}

static bool start_and_step(Db *db, void *data, GError **error)
{
    Launch *launch = data;
    Request *request = launch->request;
    Id agent;
    if (!choose_agent(request, &agent, error) ||
        !reference_check(request, request_text(request, "project_id"),
                         "SELECT FROM projects p WHERE id = $2 AND may(p, $1, 'view')", "project",
                         error))
        return false;

    const NewWorkflowRun run = { request->id.text, &launch->origin,
                                 request->by_agent ? "agent" : "person",
                                 request_text(request, "input"), id_or_null(&agent) };
    Graph graph;
    request->audited = false; /* by a try that deadlocked */
    json_decref(launch->record);
    launch->record = workflow_start(db, &run, &graph, error)
                         ? workflow_run_answer(request, &graph, error)
                         : NULL;
    return launch->record && audit_success(request, launch->record, error);
}

static json_t *start_run(Request *request, GError **error)
{
    Launch launch = { .request = request };
    if (!origin_find(request->db, request->user.text, request->run.text, "a workflow",
                     &launch.origin, error))
        return NULL;
    if (request_text(request, "project_id"))
        launch.origin.project = id_from(request_text(request, "project_id"));

    bool started = db_transact(request->db, start_and_step, &launch, error);
    json_auto_t *record = launch.record;
    return started ? json_incref(record) : NULL;
}

/* Changing */

/* Returns its first node, which stands for the whole. */
static Node *lock_run(Request *request, Graph *graph, GError **error)
{
    if (!check_own(request, error) || !graph_lock(request->db, request->id.text, graph, error))
        return NULL;
    PGresult *rows =
        db_query_one(request->db, "SELECT * FROM nodes WHERE graph_id = $1 AND number = 1",
                     DB_ARGS(graph->id.text), "workflow run", error);
    return rows ? node_from_rows(rows) : NULL;
}

static json_t *cancel_run(Request *request, GError **error)
{
    Graph graph;
    g_autoptr(Node) whole = lock_run(request, &graph, error);
    return whole && node_cancel(&graph, whole->id, "You cancelled it.", error)
               ? workflow_run_answer(request, &graph, error)
               : NULL;
}

/* A step that could not begin all that it holds would go on with those that it did, and complete
 * without the rest. */
static bool check_retry(const Graph *graph, const Node *whole, GError **error)
{
    if (!node_is(whole, "failed") && !node_is(whole, "cancelled"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Only a run that failed or was cancelled can be retried.");
    g_autoptr(PGresult) spent = db_query(
        graph->db,
        "SELECT FROM nodes WHERE graph_id = $1 AND status = 'failed' AND failure = 'refused'"
        " AND agent_id IS NULL AND NOT data ? 'asks_person'"
        " AND (SELECT last_number > $2 FROM graphs WHERE id = $1)",
        DB_ARGS(graph->id.text, DB_INT(MAX_RUN_STEPS)), error);
    if (PQntuples(spent) > 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "The run has reached its limit of %d steps, so it cannot go on.",
                    MAX_RUN_STEPS);
    return spent != NULL;
}

static json_t *retry_run(Request *request, GError **error)
{
    Graph graph;
    g_autoptr(Node) whole = lock_run(request, &graph, error);
    if (!whole || !check_retry(&graph, whole, error))
        return NULL;

    g_autoptr(PGresult) cut_short =
        db_query(request->db,
                 "SELECT id FROM nodes WHERE graph_id = $1 AND status IN ('failed', 'cancelled')",
                 DB_ARGS(graph.id.text), error);
    for (int row = 0; row < PQntuples(cut_short); row++)
        node_release(&graph, row_text(cut_short, row, "id"));
    db_defer(
        request->db,
        "UPDATE workflow_runs SET status = 'running', error = NULL, finished_at = NULL WHERE id = $1",
        DB_ARGS(graph.id.text), NULL);
    return cut_short ? workflow_run_answer(request, &graph, error) : NULL;
}

static json_t *delete_run(Request *request, GError **error)
{
    Graph graph;
    g_autoptr(Node) whole = lock_run(request, &graph, error);
    if (!whole || !node_cancel(&graph, whole->id, "It was deleted.", error))
        return NULL;
    graph_delete(&graph);
    hint_after_commit(request->db, "workflow", request->user.text, graph.id.text);
    return json_null();
}

static const Shape run_input = {
    .fields = FIELDS({ "input", FIELD_TEXT, .max = MAX_WORKFLOW_INPUT_CHARS, .fallback = "\"\"",
                       .about = "What {{input}} stands for." },
                     { "agent_id", FIELD_ID, .optional = true,
                       .about = "The agent for the steps that name none." },
                     { "project_id", FIELD_ID, .optional = true,
                       .about = "The folder that its steps work in; by default, your own." }),
};

const Operation workflow_run_operations[] = {
    { "POST", "/api/workflows/{id}/run", "workflows run", ACCESS_MEMBER, start_run,
      "Start a saved workflow; the person is told its outcome", .body = &run_input,
      .output = &workflow_run_shape, .status = 201, .tool = true },
    { "GET", "/api/workflow-runs", "workflow-runs list", ACCESS_VIEWER, list_runs,
      "List your workflows' runs, the newest first",
      .query = SHAPE({ "workflow_id", FIELD_ID, .optional = true, .about = "Only this one's." },
                     PAGE_FIELDS),
      .output = &summary_shape, .list = true },
    { "GET", "/api/workflow-runs/{id}", "workflow-runs get", ACCESS_VIEWER, get_run,
      "Show a workflow's run, with its result", .output = &workflow_run_shape, .tool = true,
      .guarded = true },
    { "GET", "/api/workflow-runs/{id}/steps", "workflow-runs steps", ACCESS_VIEWER, list_steps,
      "List the steps that a run has reached, in that order", .query = &page_query,
      .output = &step_shape, .list = true },
    { "POST", "/api/workflow-runs/{id}/cancel", "workflow-runs cancel", ACCESS_MEMBER, cancel_run,
      "Stop a run and all its steps", .output = &workflow_run_shape, .transaction = true },
    { "POST", "/api/workflow-runs/{id}/retry", "workflow-runs retry", ACCESS_MEMBER, retry_run,
      "Go on from where a run failed or was cancelled, keeping what was done",
      .output = &workflow_run_shape, .transaction = true },
    { "DELETE", "/api/workflow-runs/{id}", "workflow-runs delete", ACCESS_MEMBER, delete_run,
      "Stop a run, and delete it with its steps' chats", .transaction = true },
    { 0 },
};
