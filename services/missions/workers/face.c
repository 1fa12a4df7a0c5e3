#include "services/missions/workers/face.h"

#include "common/hint.h"
#include "common/notification.h"
#include "common/workers/outcome.h"
#include "common/workers/spawn.h"

enum { MAX_RESULTS_BYTES = 32000 };

#define FROM_MET_WAITS                                                                             \
    " FROM runs r WHERE r.finished_at IS NULL AND r.waiting_for = 'workers'"                       \
    " AND (SELECT is_met(w) FROM worker_waits w WHERE run_id = r.id)"

/* Those that one run, or a person, sent go back together: once all have ended, and no run is left
 * in the chat that might still collect them. A mission's chat is never free for long. */
#define SQL_IS_IDLE                                                                                \
    "owed AND NOT EXISTS (SELECT FROM runs WHERE chat_id = w.graph_id AND finished_at IS NULL"     \
    " AND mission_id IS NULL)"
#define BY_FINISHED_BATCH                                                                          \
    " GROUP BY w.graph_id, n.owner_id, origin_run_id, conversation_id, identity_id"                \
    " HAVING bool_and(finished_at IS NOT NULL)"

static bool cancel_called_off(const Graph *graph, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        graph->db,
        "UPDATE workers SET called_off = false WHERE graph_id = $1 AND called_off RETURNING id",
        DB_ARGS(graph->id.text), error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (!node_cancel(graph, row_text(rows, row, "id"), "Its sender cancelled it.", error))
            return false;
    return rows != NULL;
}

/* A run announces its chat's graph as it parks, so a worker that ends just before is not missed. */
static bool wake_waiter(const Graph *graph, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(graph->db, "SELECT r.id" FROM_MET_WAITS " AND r.chat_id = $1",
                 DB_ARGS(graph->id.text), error);
    return rows && (PQntuples(rows) == 0 ||
                    run_end_wait_for_workers(graph->db, row_text(rows, 0, "id"), error));
}

static bool notify(const Graph *graph, const PGresult *batch, GError **error)
{
    g_autofree char *path = g_strconcat("/chats/", row_text(batch, 0, "result_chat_id"), NULL);
    g_autofree char *text = g_strdup_printf(
        "Workers have finished “%s”, with nobody waiting for them. The org chart lists their results.",
        row_text(batch, 0, "title"));
    return notification_add(graph->db, row_text(batch, 0, "owner_id"), text, path, error);
}

/* This turn is the sender's, not one of the graph's nodes: it takes no worker's place, and answers
 * in the conversation as a person's turn would. */
static bool start_turn(const Graph *graph, const PGresult *batch, GError **error)
{
    g_autoptr(GString) text =
        g_string_new("Workers that were sent from this chat have ended. Tell the person what came"
                     " of it, or go on with what they asked for.");
    if (!workers_collect(graph->db, row_text(batch, 0, "ids"), MAX_RESULTS_BYTES, text, error))
        return false;

    const RunRequest request = {
        .owner_id = row_text(batch, 0, "owner_id"),
        .chat_id = graph->id.text,
        .text = text->str,
        .origin = ORIGIN_RESULTS,
        .depth = (int)row_int(batch, 0, "depth"),
        .conversation_id = row_text(batch, 0, "conversation_id"),
        .identity_id = row_text(batch, 0, "identity_id"),
        .reply_to = row_text(batch, 0, "reply_to"),
    };
    RunTicket ticket;
    g_autoptr(GError) cause = NULL;
    if (run_enqueue(graph->db, &request, &ticket, &cause))
        return true;
    if (!error_may_pass(cause))
        return notify(graph, batch, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Takes one batch. If there are more, the sweep comes back for them. */
static bool hand_back(const Graph *graph, GError **error)
{
    g_autoptr(PGresult) batch = db_query(
        graph->db,
        "SELECT b.*, r.reply_to, r.status = 'cancelled' AS was_stopped,"
        " b.shared >= c.shared AND (NOT c.one_off OR b.conversation_id IS NOT NULL) AS is_heard"
        " FROM (SELECT array_agg(id) AS ids, n.owner_id, origin_run_id, conversation_id, identity_id,"
        "  min(title) AS title, max(depth) AS depth, bool_and(shared) AS shared,"
        "  bool_or(status <> 'cancelled') AS has_news,"
        "  coalesce(min(chat_id::text), w.graph_id::text) AS result_chat_id" FROM_WORKERS
        "  WHERE w.graph_id = $1 AND " SQL_IS_IDLE BY_FINISHED_BATCH " LIMIT 1) b"
        " JOIN chats c ON c.id = $1 LEFT JOIN runs r ON r.id = origin_run_id",
        DB_ARGS(graph->id.text), error);
    if (PQntuples(batch) == 0)
        return batch != NULL;

    db_defer(graph->db, "UPDATE workers SET owed = false WHERE id = ANY ($1)",
             DB_ARGS(row_text(batch, 0, "ids")), NULL);
    if (!row_bool(batch, 0, "has_news") || row_bool(batch, 0, "was_stopped"))
        return true;
    return row_bool(batch, 0, "is_heard") ? start_turn(graph, batch, error)
                                          : notify(graph, batch, error);
}

static bool stepped(const Graph *graph, GError **error)
{
    return cancel_called_off(graph, error) && wake_waiter(graph, error) && hand_back(graph, error);
}

static bool ended(const Graph *graph, const Node *node, GError **error G_GNUC_UNUSED)
{
    hint_after_commit(graph->db, WORKER_HINT, node->origin.person.text, graph->id.text);
    return true;
}

const Face worker_face = { .ended = ended, .stepped = stepped, .heeds_blocked = true };

bool workers_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db,
                                        "SELECT r.chat_id AS id, r.owner_id" FROM_MET_WAITS
                                        " UNION SELECT w.graph_id, n.owner_id" FROM_WORKERS
                                        " WHERE " SQL_IS_IDLE BY_FINISHED_BATCH,
                                        DB_NO_ARGS, error);
    graph_announce(rows);
    return rows != NULL;
}
