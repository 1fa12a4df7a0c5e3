#include "services/missions/tasks/change.h"

#include "common/text.h"
#include "services/missions/graph/step.h"
#include "services/missions/tasks/rules.h"
#include "services/missions/tasks/task.h"
#include "services/missions/worktrees/face.h"

typedef struct {
    Request *request;
    Board board;
    Origin origin; /* the caller's; found only if they are to be the task's owner */
    bool is_retry;
} Change;

static bool has(const Request *request, const char *field)
{
    return json_object_get(request->input, field) != NULL;
}

static int priority_of(const Request *request)
{
    g_auto(GStrv) names = g_strsplit(TASK_PRIORITIES, " ", -1);
    int index = 0;
    while (!json_has_text(request->input, "priority", names[index]))
        index++;
    return index - 1;
}

/* A blank command would pass whatever happened. */
static const char *check_of(const Request *request)
{
    const char *command = request_text(request, "check_command");
    return text_is_blank(command) ? NULL : command;
}

/* Leaves them in the request in lower case, each once. People type several as "db, ops". */
static bool tidy_labels(const Request *request, GError **error)
{
    const json_t *given = json_object_get(request->input, "labels");
    json_auto_t *labels = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        g_autofree char *lower = g_utf8_strdown(json_string_value(json_array_get(given, i)), -1);
        g_auto(GStrv) parts = g_strsplit_set(lower, ",;", -1);
        for (char **part = parts; *part; part++)
            if (*g_strstrip(*part) && !json_list_has(labels, *part))
                json_array_append_new(labels, json_string(*part));
    }
    if (json_array_size(labels) > MAX_LABELS)
        return fail(error, APP_ERROR_INVALID, "A task may have at most %d labels.", MAX_LABELS);
    if (given)
        json_object_set(request->input, "labels", labels);
    return true;
}

static json_t *find_blocker_ids(const Graph *graph, const Request *request, GError **error)
{
    const json_t *names = json_object_get(request->input, "blocked_by");
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        g_autofree char *key = id_is_key(name) ? g_ascii_strup(name, -1) : NULL;
        g_autoptr(PGresult) rows = db_query(
            graph->db,
            "SELECT id FROM nodes WHERE graph_id = $1 AND id = $2 UNION ALL SELECT id FROM nodes n"
            " WHERE graph_id = $1 AND number = split_part($3, '-', 2)::bigint AND task_key(n) = $3",
            DB_ARGS(graph->id.text, g_uuid_string_is_valid(name) ? name : NULL, key), error);
        if (!rows)
            return NULL;
        if (PQntuples(rows) == 0)
            return fail_null(error, APP_ERROR_INVALID,
                             "blocked_by names %s, which is no task on this board.", name);
        json_array_append_new(ids, row_value(rows, 0, "id"));
    }
    return g_steal_pointer(&ids);
}

static bool find_origin(Change *change, GError **error)
{
    const Request *request = change->request;
    Origin caller;
    if (!origin_find(request->db, request->user.text, request->run.text, "a task", &caller, error))
        return false;
    change->origin = board_origin(&change->board, &caller);
    return true;
}

/* What a mission leaves on another board for people spends nothing, and so outlasts the mission. */
static Origin origin_for(const Change *change, bool sets_agent_going)
{
    Origin origin = change->origin;
    if (!sets_agent_going && !change->board.is_of_mission)
        origin.mission = (Id){ 0 };
    return origin;
}

/* Making */

static bool create(Db *db G_GNUC_UNUSED, void *data, GError **error)
{
    const Change *change = data;
    Request *request = change->request;
    const Assignment assignment = {
        request_text(request, "agent_id"),
        request_text(request, "user_id"),
        check_of(request),
    };
    bool is_held = json_has_text(request->input, "status", "backlog");
    Graph graph;
    if (!board_lock(request, &change->board, &graph, error) ||
        !rules_check_assignment(request, &change->board, &assignment, error) ||
        (!is_held && !rules_check_dispatch(request, assignment.agent_id, error)))
        return false;

    const Origin origin = origin_for(change, !is_held && assignment.agent_id);
    json_auto_t *blocker_ids = find_blocker_ids(&graph, request, error);
    const NewTask task = {
        .node = {
            .origin = &origin,
            .title = request_text(request, "title"),
            .brief = request_text(request, "description"),
            .agent_id = assignment.agent_id,
            .command = assignment.check,
            .blocker_ids = blocker_ids,
            .priority = priority_of(request),
            .max_attempts = (int)json_get_int(request->input, "max_attempts"),
            .held = is_held,
        },
        .assignee_id = assignment.user_id,
        .labels = json_object_get(request->input, "labels"),
        .template = request_text(request, "template"),
    };
    return blocker_ids && task_create(&graph, &task, &request->id, error) &&
           graph_step(&graph, error);
}

bool change_create(Request *request, GError **error)
{
    Change change = { .request = request };
    return tidy_labels(request, error) &&
           board_find(request, request_text(request, "board_id"), &change.board, error) &&
           find_origin(&change, error) && db_transact(request->db, create, &change, error);
}

/* Changing */

static bool changes_the_work(const Request *request)
{
    static const char *const fields[] = {
        "title",         "description", "agent_id",   "user_id",
        "check_command", "template",    "blocked_by", "max_attempts",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (has(request, fields[i]))
            return true;
    return false;
}

static bool is_under_way(const Node *node)
{
    return node_is(node, "running") || node_is(node, "checking");
}

static bool has_ended(const Node *node)
{
    return row_text(node->rows, 0, "finished_at") != NULL;
}

/* Naming an agent drops the person, and the other way round. */
static Assignment assignment_after(const Request *request, const Node *node)
{
    const char *agent_id = request_text(request, "agent_id");
    const char *user_id = request_text(request, "user_id");
    return (Assignment){
        has(request, "agent_id") || user_id ? agent_id : node->agent_id,
        has(request, "user_id") || agent_id ? user_id : row_text(node->rows, 0, "assignee_id"),
        has(request, "check_command") ? check_of(request) : node->command,
    };
}

static void store(const Graph *graph, const Request *request, const Node *node,
                  const Assignment *assignment)
{
    json_auto_t *changes = json_pack(
        "{s:s*, s:s*, s:s?, s:s?, s:O*}", "title", request_text(request, "title"), "brief",
        request_text(request, "description"), "agent_id", assignment->agent_id, "command",
        assignment->check, "max_attempts", json_object_get(request->input, "max_attempts"));
    if (has(request, "priority"))
        json_object_set_new(changes, "priority", json_integer(priority_of(request)));
    node_edit(graph, node->id, changes);

    const json_t *list = json_object_get(request->input, "labels");
    g_autofree char *labels = list ? json_format(list) : NULL;
    db_defer(graph->db,
             "UPDATE tasks SET assignee_id = $2, labels = coalesce($3, labels),"
             " template = CASE WHEN $4 THEN $5 ELSE template END WHERE id = $1",
             DB_ARGS(node->id, assignment->user_id, labels, DB_BOOL(has(request, "template")),
                     request_text(request, "template")),
             NULL);
}

/* Whoever decides what is run, or that it is run, is the one as whom it runs. */
static bool take_over(const Graph *graph, const Origin *origin, const Node *node, GError **error)
{
    if (!g_str_equal(node->origin.root.text, origin->root.text) &&
        !node_check_chain(graph->db, origin, error))
        return false;
    node_adopt(graph, node->id, origin);
    return true;
}

static bool set_blockers(const Graph *graph, const Request *request, GError **error)
{
    json_auto_t *ids = find_blocker_ids(graph, request, error);
    return ids && rules_check_blockers(request, ids, error) &&
           node_set_blockers(graph, request->id.text, ids, error);
}

static bool move(const Graph *graph, const Request *request, const Node *node, const char *status,
                 GError **error)
{
    if (has_ended(node) || g_str_equal(status, "queued"))
        node_release(graph, node->id);

    if (g_str_equal(status, "completed"))
        return node_complete(graph, node->id, request_text(request, "result"), error);
    if (g_str_equal(status, "cancelled"))
        return node_cancel(graph, node->id, "It was cancelled.", error);
    if (g_str_equal(status, "backlog"))
        node_hold(graph, node->id);
    return true;
}

/* NULL if it is to stay as it is. Queuing one that waits to try again cuts the wait short. */
static const char *new_status(const Request *request, const Node *node)
{
    const char *status = request_text(request, "status");
    bool is_past_queue = is_under_way(node) || node_is(node, "waiting");
    return !status || node_is(node, status) || (g_str_equal(status, "queued") && is_past_queue)
               ? NULL
               : status;
}

static bool leaves_changes(const Node *node, const char *status)
{
    return g_strcmp0(status, "completed") == 0 && row_bool(node->rows, 0, "is_unmerged");
}

/* Half-done work must not be merged unasked, nor dependents start without work that they count on.
 */
static bool check_changes(const Request *request, const Node *node, GError **error)
{
    if (!has(request, "changes"))
        return fail(
            error, APP_ERROR_CONFLICT,
            "Its changes are not merged. Choose whether to merge them or leave them on their"
            " branch: on the task's page, or with changes as merge or leave.");
    return !json_has_text(request->input, "changes", "merge") ||
           assignment_after(request, node).agent_id ||
           fail(error, APP_ERROR_CONFLICT,
                "Only an agent's task can be merged, since a conflict would need one.");
}

static bool check_state(const Change *change, const Node *node, const char *status, GError **error)
{
    const Request *request = change->request;
    if (change->is_retry && !node_is(node, "failed") && !node_is(node, "cancelled"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Only a task that has failed or been cancelled can be retried.");
    if ((has(request, "result") || has(request, "changes")) && g_strcmp0(status, "completed") != 0)
        return fail(error, APP_ERROR_INVALID,
                    "result and changes can be given only as the task is completed.");
    if (is_under_way(node) && !status && changes_the_work(request))
        return fail(error, APP_ERROR_CONFLICT,
                    "That task is running. Move it to the backlog to change what it does.");
    return rules_check_change(request, node, status, error) &&
           (!leaves_changes(node, status) || check_changes(request, node, error));
}

static bool apply(const Graph *graph, const Change *change, const Node *node, const char *status,
                  GError **error)
{
    const Request *request = change->request;
    const Assignment assignment = assignment_after(request, node);
    bool decides = changes_the_work(request) || g_strcmp0(status, "queued") == 0;
    bool takes_over = decides && (status || !has_ended(node));
    bool is_in_line =
        status ? g_str_equal(status, "queued") : !has_ended(node) && !node_is(node, "held");
    const Origin origin = origin_for(change, is_in_line && assignment.agent_id);
    if ((decides && !rules_check_assignment(request, &change->board, &assignment, error)) ||
        (decides && is_in_line && !rules_check_dispatch(request, assignment.agent_id, error)) ||
        (status && is_under_way(node) && !node_interrupt(graph, node->id, error)) ||
        (takes_over && !take_over(graph, &origin, node, error)))
        return false;

    store(graph, request, node, &assignment);
    if (has(request, "blocked_by") && !set_blockers(graph, request, error))
        return false;
    if (status)
        return move(graph, request, node, status, error);

    /* It may now be another's, or have something to wait for. */
    if (node_is(node, "waiting") &&
        (has(request, "agent_id") || has(request, "user_id") || has(request, "blocked_by")))
        node_release(graph, node->id);
    return true;
}

/* One that is completed with a merge goes back in line for that, and completes when it lands. */
static bool check_and_apply(const Graph *graph, const Change *change, const Node *node,
                            GError **error)
{
    const Request *request = change->request;
    const char *status = new_status(request, node);
    if (!check_state(change, node, status, error))
        return false;

    bool merges = leaves_changes(node, status) && json_has_text(request->input, "changes", "merge");
    if (merges || status)
        worktrees_accept(graph, node, merges ? request_text(request, "result") ?: "" : NULL);
    return apply(graph, change, node, merges ? "queued" : status, error);
}

static bool update(Db *db, void *data, GError **error)
{
    const Change *change = data;
    Graph graph;
    if (!board_lock(change->request, &change->board, &graph, error))
        return false;
    PGresult *rows = db_query_one(
        db,
        "SELECT *, EXISTS (SELECT FROM worktrees w WHERE id = $1 AND is_begun(w) AND landed IS NULL)"
        " AS is_unmerged FROM nodes JOIN tasks USING (id) WHERE id = $1",
        DB_ARGS(change->request->id.text), "task", error);
    g_autoptr(Node) node = rows ? node_from_rows(rows) : NULL;
    return node && check_and_apply(&graph, change, node, error) && graph_step(&graph, error);
}

static bool find_and_update(Change change, GError **error)
{
    Request *request = change.request;
    bool may_take_over = changes_the_work(request) || has(request, "changes") ||
                         json_has_text(request->input, "status", "queued");
    return tidy_labels(request, error) && board_find_of_task(request, &change.board, error) &&
           (!may_take_over || find_origin(&change, error)) &&
           db_transact(request->db, update, &change, error);
}

bool change_update(Request *request, GError **error)
{
    return find_and_update((Change){ .request = request }, error);
}

bool change_retry(Request *request, GError **error)
{
    json_object_set_new(request->input, "status", json_string("queued"));
    return find_and_update((Change){ .request = request, .is_retry = true }, error);
}
