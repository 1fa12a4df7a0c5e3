/* operations.c - Workers, as a person sends, follows and cancels them. */
#include "services/missions/workers/operations.h"

#include "common/api/page.h"
#include "common/api/reference.h"
#include "common/workers/outcome.h"
#include "common/workers/spawn.h"
#include "services/missions/graph/step.h"

#define WORKER_COLUMNS                                                                             \
    "id, number, title, " SQL_WORKER_STATUS " AS status,"                                          \
    " (SELECT waiting_for FROM runs WHERE runs.id = n.run_id) AS waiting_for, agent_id,"           \
    " (SELECT name FROM agents a WHERE a.id = agent_id AND may(a, n.owner_id, 'view')) AS agent,"  \
    " sender_id, level, w.graph_id AS sender_chat_id, origin_run_id AS sender_run_id, chat_id,"    \
    " created_at, started_at, finished_at, id AS _cursor"

/* In a list, results are cut so that a page stays small. */
#define SELECT_LISTED                                                                              \
    "SELECT " WORKER_COLUMNS ", left(result, 500) AS result, left(error, 500) AS error" FROM_WORKERS
#define NEWEST_FIRST                                                                               \
    " AND n.owner_id = $3 AND id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff')"     \
    " AND ($4::uuid IS NULL OR origin_run_id = $4) ORDER BY id DESC LIMIT $2"

static const Shape worker_shape = {
    .name = "Worker",
    .columns = "id number agent status title",
    .fields = FIELDS(
        ID_FIELD, { "number", FIELD_INTEGER, .about = "Counts from 1 in the chat that sent it." },
        { "title", FIELD_TEXT, .about = "What it is doing." },
        { "status", FIELD_TEXT, .choices = "queued running completed failed cancelled",
          .about = "The last three are final." },
        { "waiting_for", FIELD_TEXT, .nullable = true, .choices = RUN_WAITS,
          .about = "Why its run is parked." },
        { "agent_id", FIELD_ID, .about = "The agent that was sent." },
        { "agent", FIELD_TEXT, .nullable = true, .about = "Its name, unless it is gone." },
        { "sender_id", FIELD_ID, .nullable = true, .about = "The agent that sent it, if not you." },
        { "level", FIELD_INTEGER, .about = "1, or one more than the worker that sent it." },
        { "sender_chat_id", FIELD_ID, .about = "The chat that it was sent from." },
        { "sender_run_id", FIELD_ID, .nullable = true, .about = "The run that sent it." },
        { "chat_id", FIELD_ID, .nullable = true, .about = "Its own chat, once it has started." },
        { "result", FIELD_TEXT, .nullable = true,
          .about = "Its last message; in a list, the first 500 characters." },
        { "error", FIELD_TEXT, .nullable = true, .about = "Why it did not complete." },
        CREATED_FIELD, { "started_at", FIELD_TIME, .nullable = true, .about = "When it began." },
        { "finished_at", FIELD_TIME, .nullable = true, .about = "When it ended." }),
};

static const Shape list_query = {
    .fields = FIELDS(
        { "chat_id", FIELD_ID, .optional = true, .about = "Only those sent from this chat." },
        { "run_id", FIELD_ID, .optional = true, .about = "Only those that this run sent." },
        { "open", FIELD_BOOLEAN, .fallback = "false", .about = "Only those that have not ended." },
        PAGE_FIELDS),
};

static const Shape spawn_input = {
    .fields = FIELDS(
        { "chat_id", FIELD_ID, .about = "The chat to send them from, which gets their results." },
        SPAWN_FIELDS),
};

static json_t *list_workers(Request *request, GError **error)
{
    const char *chat_id = request_text(request, "chat_id");
    const char *run_id = request_text(request, "run_id");
    if (!reference_check(request, chat_id,
                         "SELECT FROM chats c WHERE id = $2 AND may(c, $1, 'view')", "chat",
                         error) ||
        !reference_check(request, run_id,
                         "SELECT FROM runs r JOIN chats c ON c.id = r.chat_id WHERE r.id = $2"
                         " AND may(c, $1, 'view')",
                         "run", error))
        return NULL;

    /* One statement for each index that may serve. */
    const char *sql = SELECT_LISTED " WHERE $5::uuid IS NULL" NEWEST_FIRST;
    if (json_get_bool(request->input, "open"))
        sql = SELECT_LISTED " WHERE bound AND finished_at IS NULL"
                            " AND ($5::uuid IS NULL OR n.graph_id = $5)" NEWEST_FIRST;
    else if (chat_id || run_id)
        sql = SELECT_LISTED
            " WHERE n.graph_id = coalesce($5, (SELECT chat_id FROM runs WHERE id = $4))" NEWEST_FIRST;
    return page_fetch(request, sql,
                      DB_ARGS(PAGE_VALUES(request), request->user.text, run_id, chat_id), error);
}

static json_t *get_worker(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " WORKER_COLUMNS ", result, error" FROM_WORKERS
                           " WHERE n.owner_id = $1 AND id = $2",
                           DB_ARGS(request->user.text, request->id.text), "worker", error);
}

static json_t *spawn(Request *request, GError **error)
{
    const char *chat_id = request_text(request, "chat_id");
    const Origin origin = { .person = request->user };
    json_auto_t *ids = workers_spawn(request->db, chat_id, &origin, request->input, error);
    Graph graph;
    if (!ids || !graph_lock(request->db, chat_id, &graph, error) || !graph_step(&graph, error))
        return NULL;

    g_autofree char *list = json_format(ids);
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 SELECT_LISTED " WHERE id = ANY (array(SELECT json_array_elements_text($1)::uuid))"
                               " ORDER BY number",
                 DB_ARGS(list), error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

static json_t *cancel_worker(Request *request, GError **error)
{
    json_auto_t *worker = get_worker(request, error);
    Graph graph;
    return worker &&
                   graph_lock(request->db, json_get_text(worker, "sender_chat_id"), &graph,
                              error) &&
                   node_cancel(&graph, request->id.text, "The person cancelled it.", error)
               ? get_worker(request, error)
               : NULL;
}

const Operation worker_operations[] = {
    { "POST", "/api/workers", "workers spawn", ACCESS_MEMBER, spawn,
      "Send one worker or a fleet from a chat", .body = &spawn_input, .output = &worker_shape,
      .list = true, .status = 201, .transaction = true },
    { "GET", "/api/workers", "workers list", ACCESS_VIEWER, list_workers,
      "List your workers, the newest first", .query = &list_query, .output = &worker_shape,
      .list = true },
    { "GET", "/api/workers/{id}", "workers get", ACCESS_VIEWER, get_worker,
      "Show a worker, with its whole result", .output = &worker_shape },
    { "POST", "/api/workers/{id}/cancel", "workers cancel", ACCESS_MEMBER, cancel_worker,
      "Stop a worker, and any that it has sent", .output = &worker_shape, .transaction = true },
    { 0 },
};
