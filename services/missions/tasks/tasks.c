/* tasks.c - Operations on tasks. */
#include "common/api/page.h"
#include "common/text.h"
#include "common/work/brief.h"
#include "services/missions/graph/step.h"
#include "services/missions/tasks/change.h"
#include "services/missions/tasks/operations.h"

enum {
    MAX_TEXT_CHARS = 50000,
    MAX_ATTEMPTS = 20,
    MAX_COMMENTS = 200,
    MAX_COMMENT_CHARS = 4000,
};

#define STATUSES "backlog queued blocked running checking completed failed cancelled"

#define KEY_FIELD "key", FIELD_LINE, .about = "Its short name, which may stand for its id."
#define TITLE_FIELD "title", FIELD_LINE, .max = 200, .about = "What is to be done, in a line."
#define STATUS_FIELD "status", FIELD_TEXT, .choices = STATUSES, .about = "Where it stands."
#define PRIORITY_FIELD                                                                             \
    "priority", FIELD_TEXT, .choices = TASK_PRIORITIES, .about = "The highest starts first."
#define AGENT_FIELD "agent_id", FIELD_ID, .nullable = true, .about = "The agent that is to do it."
#define USER_FIELD "user_id", FIELD_ID, .nullable = true, .about = "Or the person who is."
#define LABELS_FIELD                                                                               \
    "labels", FIELD_LINE, .list = true, .max = 40, .max_items = MAX_LABELS,                        \
                          .about = "Words to find it by. They are kept in lower case."
#define BLOCKED_BY_FIELD                                                                           \
    "blocked_by", FIELD_LINE, .list = true, .max = 36, .max_items = MAX_BLOCKERS
#define ATTEMPTS_FIELD                                                                             \
    "max_attempts", FIELD_INTEGER, .min = 1, .max = MAX_ATTEMPTS,                                  \
                                   .about = "How often its agent may try."
#define DESCRIPTION_FIELD                                                                          \
    "description", FIELD_TEXT, .max = MAX_TEXT_CHARS, .about = "All that whoever does it must know."
#define CHECK_FIELD                                                                                \
    "check_command", FIELD_TEXT,                                                                   \
        .nullable = true, .max = 4000,                                                             \
        .about =                                                                                   \
            "A shell command that must exit with 0 after the agent's turn. Only people set it."
#define TEMPLATE_FIELD                                                                             \
    "template", FIELD_TEXT, .nullable = true, .choices = BRIEF_TEMPLATES,                          \
                            .about = BRIEF_TEMPLATE_ABOUT
#define BOARD_FIELD                                                                                \
    "board_id", FIELD_ID,                                                                          \
        .optional = true,                                                                          \
        .about = "By default your own; for an agent, that of its task, mission or project."

#define CHANGEABLE_FIELDS                                                                          \
    { TITLE_FIELD }, { DESCRIPTION_FIELD, .optional = true }, { AGENT_FIELD, .optional = true },   \
        { USER_FIELD, .optional = true }, { PRIORITY_FIELD, .fallback = "\"normal\"" },            \
        { LABELS_FIELD, .optional = true },                                                        \
        { BLOCKED_BY_FIELD, .optional = true,                                                      \
          .about = "Keys or ids of tasks that must complete first. It is given their results." },  \
        { CHECK_FIELD, .optional = true }, { TEMPLATE_FIELD, .optional = true },                   \
    {                                                                                              \
        ATTEMPTS_FIELD, .fallback = "3"                                                            \
    }

static const Shape task_input = {
    .fields = FIELDS(CHANGEABLE_FIELDS, { BOARD_FIELD },
                     { "status", FIELD_TEXT, .choices = "backlog queued", .fallback = "\"backlog\"",
                       .about = "It starts only once it is queued." }),
};

static const Shape task_change = {
    .fields = FIELDS(CHANGEABLE_FIELDS,
                     { "status", FIELD_TEXT, .choices = "backlog queued completed cancelled",
                       .about = "Where to move it. Any but queued stops its agent." },
                     { "result", FIELD_TEXT, .max = MAX_TEXT_CHARS,
                       .about = "With the status completed: what came of it." },
                     { "changes", FIELD_TEXT, .choices = "merge leave",
                       .about = "With the status completed: what to do with its worktree's." }),
};

#define SUMMARY_FIELDS                                                                             \
    ID_FIELD, { KEY_FIELD }, { TITLE_FIELD }, { STATUS_FIELD }, { PRIORITY_FIELD },                \
        { LABELS_FIELD }, { "board_id", FIELD_ID, .about = "The board that it is on." },           \
        { "owner_id", FIELD_ID, .about = "The person as whom it runs, and who pays." },            \
        { AGENT_FIELD }, { USER_FIELD },                                                           \
        { "assignee", FIELD_TEXT, .nullable = true, .about = "That agent's or person's name." },   \
        { BLOCKED_BY_FIELD, .about = "The ids of the tasks that must complete first." },           \
        { "reason", FIELD_TEXT, .nullable = true, .about = "What it is waiting for." },            \
        { "attempts", FIELD_INTEGER, .about = "How often its agent has begun." },                  \
        { "branch", FIELD_TEXT, .nullable = true,                                                  \
          .about = "Its own, if it works in a worktree." },                                        \
        { "merge", FIELD_TEXT, .nullable = true,                                                   \
          .choices = "working merging waiting conflict merged saving kept unchanged",              \
          .about = "Where the work on that branch stands." },                                      \
        { ATTEMPTS_FIELD }, CREATED_FIELD,                                                         \
    {                                                                                              \
        "finished_at", FIELD_TIME, .nullable = true, .about = "When it ended."                     \
    }

static const Shape summary_shape = {
    .name = "TaskSummary",
    .columns = "key title status priority assignee",
    .whole = true,
    .fields = FIELDS(SUMMARY_FIELDS),
};

static const Shape link_shape = {
    .name = "TaskLink",
    .fields = FIELDS(ID_FIELD, { KEY_FIELD }, { TITLE_FIELD }, { STATUS_FIELD }),
};

#define COMMENT_FIELD                                                                              \
    "text", FIELD_TEXT, .min = 1, .max = MAX_COMMENT_CHARS, .about = "What there is to say."

static const Shape comment_shape = {
    .name = "TaskComment",
    .fields =
        FIELDS(ID_FIELD, OWNER_FIELD, { "author", FIELD_TEXT, .about = "That person's name." },
               { "agent_name", FIELD_TEXT, .nullable = true,
                 .about = "The agent that wrote it for them, if one did." },
               { COMMENT_FIELD }, CREATED_FIELD),
};

static const Shape task_shape = {
    .name = "Task",
    .whole = true,
    .fields = FIELDS(
        SUMMARY_FIELDS, { DESCRIPTION_FIELD }, { CHECK_FIELD }, { TEMPLATE_FIELD },
        { "target", FIELD_TEXT, .nullable = true, .about = "The branch that it is merged into." },
        { "conflicts", FIELD_TEXT, .list = true,
          .about = "The files in which that last met a conflict." },
        { "result", FIELD_TEXT, .nullable = true, .about = "Its agent's last message." },
        { "error", FIELD_TEXT, .nullable = true,
          .about = "Why it, or its last attempt, did not complete." },
        { "chat_id", FIELD_ID, .nullable = true,
          .about = "Where its agent worked, if you may see that." },
        { "blockers", FIELD_RECORD, .shape = &link_shape, .list = true,
          .about = "The tasks that must complete first." },
        { "dependents", FIELD_RECORD, .shape = &link_shape, .list = true,
          .about = "The first 100 of which it is a blocker." },
        { "comments", FIELD_RECORD, .shape = &comment_shape, .list = true,
          .about = "The oldest first." }),
};

/* A worktree's reason holds while it is being opened or merged, or if it could not be put away. */
#define SQL_TREE_WAITS                                                                                  \
    "w.waits_for IS NOT NULL AND ((n.status = 'running' AND n.run_id IS NULL) OR n.status = 'checking'" \
    " OR (n.finished_at IS NOT NULL AND w.lease IS NULL AND w.deadline > now()))"

/* Such as "T-1, T-2 (failed)". */
#define SQL_OPEN_BLOCKERS                                                                          \
    "(SELECT string_agg(task_key(b) || CASE WHEN b.finished_at IS NULL THEN ''"                    \
    " ELSE ' (' || b.status || ')' END, ', ' ORDER BY b.number) FROM blockers"                     \
    " JOIN nodes b ON b.id = blocker_id WHERE node_id = n.id AND b.status <> 'completed')"

#define REASON_COLUMN                                                                                        \
    "CASE WHEN " SQL_TREE_WAITS " THEN w.waits_for"                                                          \
    " WHEN n.status = 'blocked' THEN 'It waits for '"                                                        \
    "  || coalesce(" SQL_OPEN_BLOCKERS ", 'an earlier conflict to be resolved') || '.'"                      \
    " WHEN n.status = 'waiting' THEN coalesce('It waits for ' || u.name || '.', 'Nobody has it yet.')"       \
    " WHEN n.status = 'running' THEN (SELECT 'It waits for an approval.' FROM runs"                          \
    "  WHERE id = n.run_id AND waiting_for = 'approval')"                                                    \
    " WHEN n.status NOT IN ('ready', 'checking') THEN NULL"                                                  \
    " WHEN EXISTS (TABLE emergency_stop) THEN 'The emergency stop is on.'"                                   \
    " WHEN n.status = 'checking' THEN CASE WHEN n.lease IS NULL THEN 'Its check waits for the sandbox.' END" \
    " WHEN (SELECT paused FROM graphs WHERE id = n.graph_id) THEN 'Its board is paused.'"                    \
    " WHEN is_suspended(n) THEN 'Its mission is not running.'"                                               \
    " WHEN n.next_at > now() THEN 'Its last attempt failed. It will try again.' END AS reason"

#define SUMMARY_COLUMNS                                                                            \
    "n.id, task_key(n) AS key, n.title, task_status(n.status) AS status,"                          \
    " split_part('" TASK_PRIORITIES "', ' ', n.priority + 2) AS priority, t.labels,"               \
    " n.graph_id AS board_id, n.owner_id, n.agent_id, t.assignee_id AS user_id,"                   \
    " coalesce(u.name, (SELECT name FROM agents WHERE id = n.agent_id)) AS assignee,"              \
    " to_json(array(SELECT blocker_id FROM blockers WHERE node_id = n.id)) AS blocked_by,"         \
    " " REASON_COLUMN ", CASE WHEN n.agent_id IS NULL THEN 0 ELSE n.attempts END AS attempts,"     \
    " w.branch, CASE WHEN w.id IS NOT NULL THEN merge_state(w, n) END AS merge,"                   \
    " n.max_attempts, n.created_at, n.finished_at"

#define FROM_TASKS                                                                                 \
    " FROM nodes n JOIN tasks t USING (id) LEFT JOIN users u ON u.id = t.assignee_id"              \
    " LEFT JOIN worktrees w ON w.id = n.id"

#define SELECT_LINKS                                                                               \
    "SELECT json_build_object('id', b.id, 'key', task_key(b), 'title', b.title, 'status',"         \
    " task_status(b.status)) FROM blockers JOIN nodes b"

#define SELECT_COMMENTS                                                                            \
    "SELECT c.id, c.owner_id, name AS author, agent_name, text,"                                   \
    " iso_time(c.created_at) AS created_at FROM task_comments c JOIN users ON users.id = owner_id"

static json_t *fetch(Request *request, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT " SUMMARY_COLUMNS ", n.brief AS description, n.command AS check_command,"
        " t.template, n.result, n.error, w.target, coalesce(w.conflicts, '[]') AS conflicts,"
        " (SELECT id FROM chats c WHERE id = n.chat_id AND may(c, $2, 'view')) AS chat_id,"
        " to_json(array(" SELECT_LINKS
        "  ON b.id = blocker_id WHERE node_id = $1 ORDER BY b.number)) AS blockers,"
        " to_json(array(" SELECT_LINKS
        "  ON b.id = node_id WHERE blocker_id = $1 ORDER BY b.number LIMIT 100)) AS dependents,"
        " (SELECT coalesce(json_agg(c ORDER BY c.id), '[]') FROM (" SELECT_COMMENTS
        "  WHERE task_id = $1) c) AS comments" FROM_TASKS " WHERE n.id = $1",
        DB_ARGS(request->id.text, request->user.text), "task", error);
}

static json_t *create_task(Request *request, GError **error)
{
    return change_create(request, error) ? fetch(request, error) : NULL;
}

static json_t *get_task(Request *request, GError **error)
{
    Board board;
    return board_find_of_task(request, &board, error) ? fetch(request, error) : NULL;
}

static json_t *update_task(Request *request, GError **error)
{
    return change_update(request, error) ? fetch(request, error) : NULL;
}

static json_t *retry_task(Request *request, GError **error)
{
    return change_retry(request, error) ? fetch(request, error) : NULL;
}

static bool check_statuses(const char *list, GError **error)
{
    g_auto(GStrv) known = g_strsplit(STATUSES, " ", -1);
    g_auto(GStrv) given = g_strsplit(list ?: "", ",", -1);
    for (char **status = given; *status; status++)
        if (!g_strv_contains((const char *const *)known, *status))
            return fail(error, APP_ERROR_INVALID,
                        "status must be any of these, between commas: " STATUSES ".");
    return true;
}

static json_t *list_tasks(Request *request, GError **error)
{
    const char *statuses = request_text(request, "status");
    const char *typed = request_text(request, "label");
    g_autofree char *label = typed ? g_strstrip(g_utf8_strdown(typed, -1)) : NULL;
    Board board;
    if (!check_statuses(statuses, error) ||
        !board_find(request, request_text(request, "board_id"), &board, error))
        return NULL;

    /* A page of each status, read in order, so that no column costs as much as the whole board. The
     * CASE keeps the planner from expecting so few rows that it would rather sort them all. */
    return page_fetch(
        request,
        "SELECT " SUMMARY_COLUMNS ", n.number AS _cursor" FROM_TASKS " WHERE n.id = ANY (array("
        " SELECT page.id FROM unnest(enum_range(NULL::node_status)) wanted, LATERAL ("
        "  SELECT id, number FROM nodes m WHERE graph_id = $3 AND status = wanted"
        "  AND number < coalesce($1::bigint, 9223372036854775807) AND CASE WHEN"
        "   ($5::text IS NULL OR (SELECT labels ? $5 FROM tasks WHERE id = m.id))"
        "   AND ($6::uuid IS NULL OR agent_id = $6)"
        "   AND ($7::uuid IS NULL OR (SELECT assignee_id = $7 FROM tasks WHERE id = m.id))"
        "   AND ($8::text IS NULL OR split_part('" TASK_PRIORITIES "', ' ', priority + 2) = $8)"
        "   AND ($9::text IS NULL OR strpos(lower(title), lower($9)) > 0"
        "    OR (SELECT prefix FROM boards WHERE id = $3) || '-' || number = upper($9))"
        "   THEN true END ORDER BY number DESC LIMIT $2) page"
        " WHERE $4::text IS NULL OR task_status(wanted) = ANY (string_to_array($4, ','))"
        " ORDER BY page.number DESC LIMIT $2)) ORDER BY n.number DESC",
        DB_ARGS(PAGE_VALUES(request), board.id.text, statuses, label,
                request_text(request, "agent_id"), request_text(request, "user_id"),
                request_text(request, "priority"), request_text(request, "q")),
        error);
}

static bool lock_board_of_task(Request *request, Graph *graph, GError **error)
{
    Board board;
    return board_find_of_task(request, &board, error) && board_lock(request, &board, graph, error);
}

static json_t *delete_task(Request *request, GError **error)
{
    Graph graph;
    bool deleted = lock_board_of_task(request, &graph, error) &&
                   node_delete(&graph, request->id.text, false, error) && graph_step(&graph, error);
    return deleted ? json_null() : NULL;
}

static json_t *add_comment(Request *request, GError **error)
{
    Graph graph;
    if (!lock_board_of_task(request, &graph, error))
        return NULL;
    if (text_is_blank(request_text(request, "text")))
        return fail_null(error, APP_ERROR_INVALID, "text must not be blank.");

    const Id id = id_new();
    g_autoptr(PGresult) added = db_query(
        request->db,
        "INSERT INTO task_comments (id, task_id, owner_id, text, agent_name) SELECT $1, $2, $3, $4,"
        " (SELECT coalesce(a.name, 'An agent') FROM runs r JOIN chats c ON c.id = r.chat_id"
        "  LEFT JOIN agents a ON a.id = c.agent_id WHERE r.id = $5)"
        " WHERE (SELECT count(*) FROM task_comments WHERE task_id = $2) < $6 RETURNING id",
        DB_ARGS(id.text, request->id.text, request->user.text, request_text(request, "text"),
                id_or_null(&request->run), DB_INT(MAX_COMMENTS)),
        error);
    if (!added)
        return NULL;
    if (PQntuples(added) == 0)
        return fail_null(error, APP_ERROR_TOO_MANY, "A task may have at most %d comments.",
                         MAX_COMMENTS);
    board_hint(&graph);
    return db_query_record(request->db, SELECT_COMMENTS " WHERE c.id = $1", DB_ARGS(id.text),
                           "comment", error);
}

static const Shape list_query = {
    .fields = FIELDS(
        { BOARD_FIELD },
        { "status", FIELD_TEXT, .optional = true, .max = 100,
          .about = "Only these, between commas: " STATUSES "." },
        { "priority", FIELD_TEXT, .optional = true, .choices = TASK_PRIORITIES,
          .about = "Only these." },
        { "label", FIELD_TEXT, .optional = true, .max = 40, .about = "Only those that have it." },
        { "agent_id", FIELD_ID, .optional = true, .about = "Only this agent's." },
        { "user_id", FIELD_ID, .optional = true, .about = "Only this person's." },
        { "q", FIELD_TEXT, .optional = true, .max = 200, .about = "A key, or part of a title." },
        PAGE_FIELDS),
};

const Operation task_operations[] = {
    { "POST", "/api/tasks", "tasks create", ACCESS_MEMBER, create_task,
      "Put a task on a board, for an agent or a person", .body = &task_input, .output = &task_shape,
      .status = 201, .tool = true, .notes = true },
    { "GET", "/api/tasks", "tasks list", ACCESS_VIEWER, list_tasks,
      "List a board's tasks, the newest first", .query = &list_query, .output = &summary_shape,
      .list = true, .tool = true },
    { "GET", "/api/tasks/{id}", "tasks get", ACCESS_VIEWER, get_task,
      "Show a task, by its key or id, with its result and comments", .keyed = true,
      .output = &task_shape, .tool = true },
    { "PATCH", "/api/tasks/{id}", "tasks update", ACCESS_MEMBER, update_task,
      "Change, assign, queue, complete or cancel a task, by its key or id", .keyed = true,
      .body = &task_change, .output = &task_shape, .tool = true, .notes = true },
    { "POST", "/api/tasks/{id}/retry", "tasks retry", ACCESS_MEMBER, retry_task,
      "Give a failed or cancelled task all its attempts again", .keyed = true,
      .output = &task_shape },
    { "POST", "/api/tasks/{id}/comments", "tasks comment", ACCESS_MEMBER, add_comment,
      "Comment on a task, by its key or id", .keyed = true, .body = SHAPE({ COMMENT_FIELD }),
      .output = &comment_shape, .status = 201, .transaction = true, .tool = true, .notes = true },
    { "DELETE", "/api/tasks/{id}", "tasks delete", ACCESS_MEMBER, delete_task,
      "Delete a task and its chat; those that it blocks no longer wait for it", .keyed = true,
      .transaction = true },
    { 0 },
};
