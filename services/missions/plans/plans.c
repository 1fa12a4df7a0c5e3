/* plans.c - Lists a folder's plans, shows the steps of one, and puts those on the folder's board.
 */
#include "common/api/page.h"
#include "common/api/sideline.h"
#include "common/sandbox/file_call.h"
#include "common/sandbox/files.h"
#include "common/text.h"
#include "services/missions/graph/step.h"
#include "services/missions/plans/operations.h"
#include "services/missions/plans/steps.h"
#include "services/missions/tasks/rules.h"
#include "services/missions/tasks/task.h"

enum { READ_MS = 10000, LIST_BYTES = 64 * 1024 };

/* A board has the id of its folder: a project's, or the caller's own. */
static bool find_board(Request *request, Board *board, GError **error)
{
    const char *project_id = request_text(request, "project_id");
    g_autoptr(PGresult) project =
        project_id ? db_query_one(request->db,
                                  "SELECT FROM projects p WHERE id = $2 AND may(p, $1, 'view')",
                                  DB_ARGS(request->user.text, project_id), "project", error)
                   : NULL;
    return (project || !project_id) && board_find(request, project_id, board, error);
}

static bool ask_folder(Request *request, const Board *board, const char *verb,
                       const json_t *arguments, FileReply *reply, GError **error)
{
    const FileCall call = {
        .folder.id = board->id,
        .verb = verb,
        .arguments = arguments,
        .max_bytes = LIST_BYTES,
        .timeout_ms = READ_MS,
    };
    return sideline_begin(request, error) && file_call(&call, NULL, reply, error);
}

static json_t *list_plans(Request *request, GError **error)
{
    Board board;
    if (!find_board(request, &board, error))
        return NULL;
    json_auto_t *search =
        json_pack("{s:s, s:s}", "path", PLANS_FOLDER, "pattern", "*.{md,MD,markdown,txt}");
    g_auto(FileReply) reply = { 0 };
    g_autoptr(GError) cause = NULL;
    if (!ask_folder(request, &board, "glob", search, &reply, &cause) &&
        !error_is(cause, APP_ERROR_NOT_FOUND) && !error_is(cause, APP_ERROR_INVALID)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    json_t *plans = json_array();
    g_auto(GStrv) lines = g_strsplit(json_get_text(reply.head, "text") ?: "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, PLANS_FOLDER "/"))
            json_array_append_new(plans, json_pack("{s:s}", "path", *line));
    return page_whole(plans);
}

/* Caller frees. */
static char *read_plan(Request *request, const Board *board, GError **error)
{
    const char *path = request_text(request, "path");
    if (!path == !request_text(request, "text"))
        return fail_null(error, APP_ERROR_INVALID, "Give exactly one of path and text.");
    if (!path)
        return g_strdup(request_text(request, "text"));

    json_auto_t *which = json_pack("{s:s}", "path", path);
    g_auto(FileReply) reply = { 0 };
    if (!ask_folder(request, board, "send_file", which, &reply, error))
        return NULL;
    size_t size = 0;
    const char *bytes = g_bytes_get_data(reply.file, &size);
    if (size > 0 && !g_utf8_validate_len(bytes, size, NULL))
        return fail_null(error, APP_ERROR_INVALID, "%s is not text in UTF-8. Save it as that.",
                         path);
    return text_from_bytes(bytes ?: "", MIN(size, (size_t)MAX_PLAN_KIB * 1024 + 1));
}

static json_t *find_steps(Request *request, Board *board, GError **error)
{
    g_autofree char *plan =
        find_board(request, board, error) ? read_plan(request, board, error) : NULL;
    return plan ? steps_find(plan, request_text(request, "split"), error) : NULL;
}

/* Gives each step the task that it has become, so that no step is imported twice. */
static bool find_tasks(Request *request, const Board *board, json_t *steps, GError **error)
{
    g_autofree char *list = json_format(steps);
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "WITH made AS MATERIALIZED (SELECT DISTINCT ON (data->>'step') data->>'step' AS step, id,"
        "  task_key(n) AS key FROM nodes n WHERE graph_id = $1 AND status <> 'cancelled'"
        "  AND data->>'plan' = coalesce($2, ''))"
        " SELECT made.id AS task_id, key AS task_key FROM json_array_elements($3) WITH ORDINALITY s"
        " LEFT JOIN made ON step = s.value->>'id' ORDER BY ordinality",
        DB_ARGS(board->id.text, request_text(request, "path"), list), error);
    for (int row = 0; row < PQntuples(rows); row++)
        json_object_update_new(json_array_get(steps, (size_t)row), row_json(rows, row));
    return rows != NULL;
}

static json_t *preview_plan(Request *request, GError **error)
{
    Board board;
    json_auto_t *steps = find_steps(request, &board, error);
    return steps && find_tasks(request, &board, steps, error) ? page_whole(g_steal_pointer(&steps))
                                                              : NULL;
}

typedef struct {
    Request *request;
    Board board;
    json_t *steps;
} Import;

static bool check_chosen(const Import *import, GError **error)
{
    const json_t *only = json_object_get(import->request->input, "only");
    for (size_t i = 0; i < json_array_size(only); i++) {
        const char *id = json_string_value(json_array_get(only, i));
        bool is_known = false;
        for (size_t k = 0; k < json_array_size(import->steps); k++)
            is_known |= json_has_text(json_array_get(import->steps, k), "id", id);
        if (!is_known)
            return fail(error, APP_ERROR_CONFLICT,
                        "The plan has no step %s. It may have changed, so preview it again.", id);
    }
    return true;
}

static bool add_task(const Import *import, const Graph *graph, const json_t *step, Id *last,
                     GError **error)
{
    const Request *request = import->request;
    const char *path = request_text(request, "path");
    const Origin origin = board_origin(&import->board, &(Origin){ .person = request->user });
    g_autofree char *brief =
        g_strconcat(json_get_text(step, "description"),
                    path ? "\n\nThis is one step of the plan in " : NULL, path, ".", NULL);
    json_auto_t *data =
        json_pack("{s:s, s:s}", "plan", path ?: "", "step", json_get_text(step, "id"));
    json_auto_t *blocker_ids = last->text[0] && json_get_bool(request->input, "in_order")
                                   ? json_pack("[s]", last->text)
                                   : NULL;
    const NewTask task = { .node = {
                               .origin = &origin,
                               .title = json_get_text(step, "title"),
                               .brief = brief,
                               .agent_id = request_text(request, "agent_id"),
                               .blocker_ids = blocker_ids,
                               .held = json_has_text(request->input, "status", "backlog"),
                               .data = data,
                           } };
    return task_create(graph, &task, last, error);
}

static bool add_tasks(Db *db G_GNUC_UNUSED, void *data, GError **error)
{
    const Import *import = data;
    Request *request = import->request;
    const Assignment assignment = { .agent_id = request_text(request, "agent_id") };
    const json_t *only = json_object_get(request->input, "only");
    Graph graph;
    if (!board_lock(request, &import->board, &graph, error) ||
        !rules_check_assignment(request, &import->board, &assignment, error) ||
        !find_tasks(request, &import->board, import->steps, error))
        return false;

    Id last = { 0 };
    for (size_t i = 0; i < json_array_size(import->steps); i++) {
        const json_t *step = json_array_get(import->steps, i);
        bool is_wanted =
            only ? json_list_has(only, json_get_text(step, "id")) : !json_get_bool(step, "done");
        if (json_get_text(step, "task_id"))
            last = id_from(json_get_text(step, "task_id"));
        else if (is_wanted && !add_task(import, &graph, step, &last, error))
            return false;
    }
    return find_tasks(request, &import->board, import->steps, error) && graph_step(&graph, error);
}

static json_t *import_plan(Request *request, GError **error)
{
    Import import = { .request = request };
    json_auto_t *steps = import.steps = find_steps(request, &import.board, error);
    return steps && check_chosen(&import, error) &&
                   db_transact(request->db, add_tasks, &import, error)
               ? page_whole(g_steal_pointer(&steps))
               : NULL;
}

#define PROJECT_FIELD                                                                              \
    "project_id", FIELD_ID, .optional = true,                                                      \
                            .about = "Whose folder and board; by default, your own."
#define PATH_FIELD                                                                                 \
    "path", FIELD_LINE, .max = 1000, .about = "The plan's file, such as plans/login.md."
#define SOURCE_FIELDS                                                                              \
    { PROJECT_FIELD }, { PATH_FIELD, .optional = true },                                           \
        { "text", FIELD_TEXT, .optional = true, .about = "Or the plan itself, in Markdown." },     \
    {                                                                                              \
        "split", FIELD_TEXT, .choices = PLAN_SPLITS, .fallback = "\"auto\"",                       \
                             .about = "What counts as a step."                                     \
    }

static const Shape plan_shape = { .name = "Plan",
                                  .columns = "path",
                                  .fields = FIELDS({ PATH_FIELD }) };

static const Shape step_shape = {
    .name = "PlanStep",
    .columns = "id task_key done title",
    .fields =
        FIELDS({ "id", FIELD_LINE, .about = "Stays the same while its title does." },
               { "title", FIELD_LINE, .about = "Its task's title." },
               { "description", FIELD_TEXT, .about = "All that the plan says of it." },
               { "done", FIELD_BOOLEAN, .about = "True if the plan has it ticked or struck out." },
               { "task_id", FIELD_ID, .nullable = true, .about = "The task that it has become." },
               { "task_key", FIELD_LINE, .nullable = true, .about = "That task's key." }),
};

static const Shape import_input = {
    .fields =
        FIELDS(SOURCE_FIELDS,
               { "only", FIELD_LINE, .optional = true, .list = true, .max = 20,
                 .max_items = MAX_PLAN_STEPS,
                 .about = "The ids of the steps to take; by default, all that are not done." },
               { "agent_id", FIELD_ID, .optional = true, .about = "The agent that is to do them." },
               { "in_order", FIELD_BOOLEAN, .fallback = "true",
                 .about = "Each waits for the one before." },
               { "status", FIELD_TEXT, .choices = "backlog queued", .fallback = "\"backlog\"",
                 .about = "They start only once they are queued." }),
};

const Operation plan_operations[] = {
    { "GET", "/api/plans", "plans list", ACCESS_MEMBER, list_plans, "List the files under plans/",
      .query = SHAPE({ PROJECT_FIELD }), .output = &plan_shape, .list = true },
    { "POST", "/api/plans/preview", "plans preview", ACCESS_MEMBER, preview_plan,
      "Show the tasks that a plan would become", .body = SHAPE(SOURCE_FIELDS),
      .output = &step_shape, .list = true, .audit = AUDIT_NEVER },
    { "POST", "/api/plans/import", "plans import", ACCESS_MEMBER, import_plan,
      "Turn a plan's steps into tasks, but for those that are tasks already", .body = &import_input,
      .output = &step_shape, .list = true },
    { 0 },
};
