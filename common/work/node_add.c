/* node_add.c - Puts nodes, and the edges between them, into a graph. */
#include "common/work/graph.h"

/* A limit on depth alone would still let a chain grow as its width to the power of that depth. */
bool node_check_chain(Db *db, const Origin *origin, GError **error)
{
    if (!origin->run.text[0])
        return true;
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT count(*) FROM nodes WHERE root_id = $1 AND origin_run_id IS NOT NULL",
                 DB_ARGS(origin->root.text), error);
    if (rows && row_int(rows, 0, "count") >= MAX_NODES_A_CHAIN)
        return fail(error, APP_ERROR_TOO_MANY,
                    "Agents may start at most %d pieces of work from one message. Finish with those"
                    " that there are.",
                    MAX_NODES_A_CHAIN);
    return rows != NULL;
}

static void get_in_line(const Graph *graph, const char *id)
{
    db_defer(graph->db,
             "UPDATE nodes n SET status = status_in_line(n) WHERE id = $1"
             " AND status IN ('blocked', 'ready') AND status <> status_in_line(n)",
             DB_ARGS(id), NULL);
    graph_wake(graph);
}

static bool check_blockers(const Graph *graph, const char *id, const char *blocker_ids,
                           GError **error)
{
    /* Searching from the node, not its blockers, costs nothing for a new one. */
    g_autoptr(PGresult) rows = db_query(
        graph->db,
        "WITH RECURSIVE wanted AS (SELECT json_array_elements_text($3)::uuid AS id),"
        " follower (id) AS (SELECT $2::uuid"
        "  UNION SELECT node_id FROM follower JOIN blockers ON blocker_id = follower.id)"
        " SELECT (SELECT min(id::text) FROM wanted"
        "  WHERE NOT EXISTS (SELECT FROM nodes WHERE id = wanted.id AND graph_id = $1)) AS stranger,"
        " (SELECT min(title) FROM wanted JOIN follower USING (id) JOIN nodes USING (id)) AS cycle",
        DB_ARGS(graph->id.text, id, blocker_ids), error);
    if (rows && row_text(rows, 0, "stranger"))
        return fail(error, APP_ERROR_INVALID,
                    "It cannot wait for %s, which is not on the same board.",
                    row_text(rows, 0, "stranger"));
    if (rows && row_text(rows, 0, "cycle"))
        return fail(error, APP_ERROR_INVALID,
                    "It cannot wait for “%s”: that would make a cycle, in which nothing starts.",
                    row_text(rows, 0, "cycle"));
    return rows != NULL;
}

bool node_set_blockers(const Graph *graph, const char *id, const json_t *blocker_ids,
                       GError **error)
{
    if (json_array_size(blocker_ids) > MAX_BLOCKERS)
        return fail(error, APP_ERROR_INVALID, "It may wait for at most %d others.", MAX_BLOCKERS);
    g_autofree char *ids = json_format(blocker_ids);
    if (!check_blockers(graph, id, ids, error))
        return false;

    db_defer(graph->db, "DELETE FROM blockers WHERE node_id = $1", DB_ARGS(id), NULL);
    db_defer(graph->db,
             "INSERT INTO blockers SELECT DISTINCT $1::uuid, json_array_elements_text($2)::uuid",
             DB_ARGS(id, ids), NULL);
    get_in_line(graph, id);
    return true;
}

static void insert(const Graph *graph, const NewNode *node, const Id *id)
{
    g_autofree char *data = node->data ? json_format(node->data) : NULL;
    db_defer(
        graph->db,
        "WITH g AS (UPDATE graphs SET last_number = last_number + 1 WHERE id = $2 RETURNING last_number)"
        " INSERT INTO nodes (id, graph_id, number, " ORIGIN_COLUMNS ", bound, title, brief,"
        " agent_id, chat_id, command, lane, priority, max_attempts, data, status, next_at, mode)"
        " VALUES ($1, $2, (TABLE g), $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,"
        " $17, $18, $19, $20, $21, $22, $23, now() + $24::bigint * interval '1 ms', $25)",
        DB_ARGS(id->text, graph->id.text, ORIGIN_VALUES(node->origin), DB_BOOL(node->bound),
                node->title, node->brief ?: "", node->agent_id, node->chat_id, node->command,
                node->lane, DB_INT(node->priority), DB_INT(node->max_attempts ?: 1), data ?: "{}",
                node->held ? "held" : "ready", DB_INT(node->delay_ms), node->mode),
        NULL);
}

bool node_add(const Graph *graph, const NewNode *node, Id *id, GError **error)
{
    if (!message_check_size(node->brief ?: "", error) ||
        !node_check_chain(graph->db, node->origin, error))
        return false;

    *id = id_new();
    insert(graph, node, id);
    if (json_array_size(node->blocker_ids) > 0)
        return node_set_blockers(graph, id->text, node->blocker_ids, error);
    get_in_line(graph, id->text);
    return true;
}
