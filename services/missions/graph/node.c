#include "services/missions/graph/node.h"

#include "common/settings.h"
#include "services/missions/graph/face.h"

/* In units of COVEY_RETRY_MS: half a minute by default, doubling up to about four hours. */
enum { FIRST_PAUSE = 60, MAX_DOUBLINGS = 9 };

/* Most outages of a provider are over in seconds, so the first pause for one is five. */
enum { OUTAGE_PAUSE = 10 };

Node *node_from_rows(PGresult *rows)
{
    Node *node = g_new(Node, 1);
    *node = (Node){
        .id = row_text(rows, 0, "id"),
        .number = row_int(rows, 0, "number"),
        .origin = origin_from_row(rows, 0),
        .title = row_text(rows, 0, "title"),
        .brief = row_text(rows, 0, "brief"),
        .agent_id = row_text(rows, 0, "agent_id"),
        .command = row_text(rows, 0, "command"),
        .lane = row_text(rows, 0, "lane"),
        .data = row_value(rows, 0, "data"),
        .status = row_text(rows, 0, "status"),
        .attempts = row_int(rows, 0, "attempts"),
        .chat_id = row_text(rows, 0, "chat_id"),
        .run_id = row_text(rows, 0, "run_id"),
        .tree_id = row_text(rows, 0, "tree_id"),
        .result = row_text(rows, 0, "result"),
        .error = row_text(rows, 0, "error"),
        .failure = row_text(rows, 0, "failure"),
        .rows = rows,
    };
    return node;
}

void node_free(Node *node)
{
    json_decref(node->data);
    PQclear(node->rows);
    g_free(node);
}

Node *node_read(const Graph *graph, const char *id, GError **error)
{
    PGresult *rows = db_query_one(graph->db, "SELECT * FROM nodes WHERE id = $2 AND graph_id = $1",
                                  DB_ARGS(graph->id.text, id), "work", error);
    return rows ? node_from_rows(rows) : NULL;
}

Origin node_origin_within(const Node *node)
{
    Origin origin = node->origin;
    origin.run = (Id){ 0 };
    origin.parent = id_from(node->id);
    return origin;
}

/* Ending */

static void revoke_commands(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_revoke(row_text(rows, row, "id"));
}

#define SQL_OPEN_RUN "(SELECT id FROM runs WHERE id = n.run_id AND finished_at IS NULL) AS open_run"

/* node is a row with id, lease and SQL_OPEN_RUN. */
static bool stop_attempt(const Graph *graph, const PGresult *node, GError **error)
{
    if (row_text(node, 0, "lease"))
        db_defer(graph->db, "UPDATE nodes SET lease = NULL WHERE id = $1 RETURNING id",
                 DB_ARGS(row_text(node, 0, "id")), revoke_commands);
    const char *run_id = row_text(node, 0, "open_run");
    return !run_id || run_cancel(graph->db, NULL, run_id, error);
}

/* Those that it blocks, and the next in its lane. */
static void line_up_followers(const Graph *graph, const char *id)
{
    db_defer(graph->db,
             "UPDATE nodes n SET status = status_in_line(n) WHERE id = ANY (array("
             " SELECT node_id FROM blockers WHERE blocker_id = $1 UNION ALL"
             " SELECT first_in_lane($2, lane) FROM nodes WHERE id = $1))"
             " AND status IN ('blocked', 'ready') AND status <> status_in_line(n)",
             DB_ARGS(id, graph->id.text), NULL);
    graph_wake(graph);
}

static void tell_children(const Graph *graph, const char *id)
{
    db_defer(graph->db,
             "SELECT DISTINCT graph_id AS id, owner_id FROM nodes"
             " WHERE parent_id = $1 AND bound AND finished_at IS NULL",
             DB_ARGS(id), graph_announce);
}

typedef struct {
    const char *status;
    const char *result;
    const char *failure;
    const char *cause;
    bool is_abandoned;
} Ending;

static bool end(const Graph *graph, const char *id, Ending ending, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        graph->db,
        "UPDATE nodes n SET status = $3, result = $4, failure = $5, error = $6, input = NULL,"
        " finished_at = now() WHERE id = $2 AND graph_id = $1 AND finished_at IS NULL"
        " RETURNING *, " SQL_OPEN_RUN,
        DB_ARGS(graph->id.text, id, ending.status, ending.result, ending.failure, ending.cause),
        error);
    if (PQntuples(rows) == 0)
        return rows != NULL;
    if (!stop_attempt(graph, rows, error))
        return false;

    line_up_followers(graph, id);
    tell_children(graph, id);
    g_autoptr(Node) node = node_from_rows(g_steal_pointer(&rows));
    const Face *face = face_of(graph);
    if (ending.is_abandoned)
        return !face->abandoned || face->abandoned(graph, node, error);
    return !face->ended || face->ended(graph, node, error);
}

bool node_complete(const Graph *graph, const char *id, const char *result, GError **error)
{
    return end(graph, id, (Ending){ "completed", .result = result ?: "" }, error);
}

bool node_cancel(const Graph *graph, const char *id, const char *why, GError **error)
{
    return end(graph, id, (Ending){ "cancelled", .cause = why }, error);
}

bool node_fail(const Graph *graph, const char *id, const char *failure, const char *cause,
               GError **error)
{
    return end(graph, id, (Ending){ "failed", .failure = failure, .cause = cause }, error);
}

bool node_abandon(const Graph *graph, const char *id, const char *cause, GError **error)
{
    const Ending ending = { "failed", .failure = "refused", .cause = cause, .is_abandoned = true };
    return end(graph, id, ending, error);
}

/* Going back in line */

static bool fail_attempt(const Graph *graph, const char *id, const char *failure, const char *cause,
                         int64_t first_pause, GError **error)
{
    g_autoptr(PGresult) again = db_query(
        graph->db,
        "UPDATE nodes SET status = 'ready', failure = $2, error = $3, result = NULL, lease = NULL,"
        " next_at = now() + interval '1 ms' * CASE WHEN attempts <= 1 THEN $6"
        "  ELSE $4::bigint << least(attempts - 1, $5) END"
        " WHERE id = $1 AND status IN ('running', 'checking') AND attempts < max_attempts RETURNING id",
        DB_ARGS(id, failure, cause, DB_INT((int64_t)FIRST_PAUSE * settings.retry_ms),
                DB_INT(MAX_DOUBLINGS), DB_INT(first_pause * settings.retry_ms)),
        error);
    if (PQntuples(again) == 0)
        return again && node_fail(graph, id, failure, cause, error);
    graph_wake(graph);
    return true;
}

bool node_fail_attempt(const Graph *graph, const char *id, const char *failure, const char *cause,
                       GError **error)
{
    return fail_attempt(graph, id, failure, cause, FIRST_PAUSE, error);
}

bool node_meet_outage(const Graph *graph, const char *id, const char *cause, GError **error)
{
    return fail_attempt(graph, id, "run", cause, OUTAGE_PAUSE, error);
}

bool node_interrupt(const Graph *graph, const char *id, GError **error)
{
    g_autoptr(PGresult) node =
        db_query(graph->db,
                 "SELECT id, lease, " SQL_OPEN_RUN " FROM nodes n WHERE id = $1 FOR NO KEY UPDATE",
                 DB_ARGS(id), error);
    if (PQntuples(node) == 0)
        return node != NULL;
    if (!stop_attempt(graph, node, error))
        return false;
    db_defer(
        graph->db,
        "UPDATE nodes n SET status = status_in_line(n), attempts = attempts - 1, result = NULL,"
        " error = 'It was interrupted.', failure = NULL"
        " WHERE id = $1 AND status IN ('running', 'checking')",
        DB_ARGS(id), NULL);
    line_up_followers(graph, id);
    return true;
}

void node_await(const Graph *graph, const char *id, const char *blocker_id, const char *why)
{
    db_defer(graph->db,
             "WITH n AS (UPDATE nodes SET status = 'blocked', attempts = attempts - 1, error = $3,"
             "  failure = NULL WHERE id = $1 AND status = 'checking' RETURNING id)"
             " INSERT INTO blockers SELECT id, $2 FROM n",
             DB_ARGS(id, blocker_id, why), NULL);
    graph_wake(graph);
}

void node_hold(const Graph *graph, const char *id)
{
    db_defer(
        graph->db,
        "UPDATE nodes SET status = 'held' WHERE id = $1 AND status IN ('blocked', 'ready', 'waiting')",
        DB_ARGS(id), NULL);
}

void node_release(const Graph *graph, const char *id)
{
    db_defer(graph->db,
             "UPDATE nodes n SET status = status_in_line(n), next_at = now(), finished_at = NULL,"
             " result = NULL, attempts = CASE WHEN finished_at IS NULL THEN attempts ELSE 0 END"
             " WHERE id = $1 AND status NOT IN ('running', 'checking')",
             DB_ARGS(id), NULL);
    line_up_followers(graph, id);
}

void lane_merge(const Graph *graph, const char *from, const char *into)
{
    db_defer(graph->db,
             "UPDATE nodes SET lane = $3 WHERE graph_id = $1 AND lane = $2 AND finished_at IS NULL",
             DB_ARGS(graph->id.text, from, into), NULL);
    db_defer(graph->db,
             "UPDATE nodes n SET status = status_in_line(n) WHERE graph_id = $1 AND lane = $2"
             " AND finished_at IS NULL AND status = 'ready'",
             DB_ARGS(graph->id.text, into), NULL);
}

/* Editing */

void node_edit(const Graph *graph, const char *id, const json_t *changes)
{
    g_autofree char *text = json_format(changes);
    db_defer(
        graph->db,
        "UPDATE nodes n SET (title, brief, agent_id, command, priority, max_attempts, owner_id,"
        " data, chat_id) = (SELECT title, brief, agent_id, command, priority, max_attempts,"
        " owner_id, n.data || data, CASE WHEN (agent_id, owner_id) = (n.agent_id, n.owner_id)"
        " OR $2::jsonb ? 'chat_id' THEN chat_id END FROM jsonb_populate_record(n, $2)) WHERE id = $1",
        DB_ARGS(id, text), NULL);
}

void node_adopt(const Graph *graph, const char *id, const Origin *origin)
{
    db_defer(graph->db,
             "UPDATE nodes SET (" ORIGIN_COLUMNS ", attempts)"
             " = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0), chat_id = CASE WHEN"
             " (owner_id, project_id, shared) IS NOT DISTINCT FROM ($2, $9, $10) THEN chat_id END"
             " WHERE id = $1",
             DB_ARGS(id, ORIGIN_VALUES(origin)), NULL);
}

bool node_delete(const Graph *graph, const char *id, bool keeps_chat, GError **error)
{
    if (!node_cancel(graph, id, "It was deleted.", error))
        return false;
    g_autoptr(PGresult) rows =
        db_query_one(graph->db,
                     "DELETE FROM nodes WHERE id = $2 AND graph_id = $1 RETURNING chat_id,"
                     " array(SELECT node_id FROM blockers WHERE blocker_id = $2) AS follower_ids",
                     DB_ARGS(graph->id.text, id), "work", error);
    if (!rows)
        return false;

    db_defer(
        graph->db,
        "UPDATE nodes n SET status = status_in_line(n) WHERE id = ANY ($1) AND status = 'blocked'",
        DB_ARGS(row_text(rows, 0, "follower_ids")), NULL);
    graph_wake(graph);
    if (!keeps_chat)
        chat_orphan(graph->db, row_text(rows, 0, "chat_id"));
    return true;
}
