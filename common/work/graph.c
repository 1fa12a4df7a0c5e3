#include "common/work/graph.h"

const Queue graph_queue = { .name = "graphs" };

void graph_announce(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_announce(&graph_queue, row_text(rows, row, "id"), row_text(rows, row, "owner_id"));
}

bool graph_lock(Db *db, const char *id, Graph *graph, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(db, "SELECT owner_id, face FROM graphs WHERE id = $1 FOR NO KEY UPDATE",
                     DB_ARGS(id), "work", error);
    if (rows)
        *graph = (Graph){ db, id_from(id), id_from(row_text(rows, 0, "owner_id")),
                          run_origin_named(row_text(rows, 0, "face")), .is_stepping = false };
    return rows != NULL;
}

bool graph_open(Db *db, const NewGraph *new_graph, Graph *graph, GError **error)
{
    db_defer(db,
             "INSERT INTO graphs (id, owner_id, face, width, chat_id, project_id, mission_id)"
             " VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
             DB_ARGS(new_graph->id, new_graph->owner_id, run_origin_names[new_graph->face],
                     DB_INT(new_graph->width), new_graph->chat_id, new_graph->project_id,
                     new_graph->mission_id),
             NULL);
    return graph_lock(db, new_graph->id, graph, error);
}

void graph_wake(const Graph *graph)
{
    if (graph->is_stepping)
        return;
    db_defer(graph->db,
             "UPDATE graphs SET due_at = least(due_at, now()) WHERE id = $1 RETURNING id, owner_id",
             DB_ARGS(graph->id.text), graph_announce);
}

void graph_wake_mission(Db *db, const char *mission_id)
{
    db_defer(db,
             "UPDATE graphs SET due_at = now() WHERE id IN (SELECT graph_id FROM nodes"
             " WHERE mission_id = $1 AND finished_at IS NULL) RETURNING id, owner_id",
             DB_ARGS(mission_id), graph_announce);
    /* Its nodes give up their places in their lanes, or take them again. */
    db_defer(db,
             "WITH lanes AS (SELECT DISTINCT graph_id, lane FROM nodes"
             "  WHERE mission_id = $1 AND finished_at IS NULL AND lane IS NOT NULL)"
             " UPDATE nodes n SET status = status_in_line(n) WHERE id = ANY (array("
             "  SELECT first_in_lane(graph_id, lane) FROM lanes UNION ALL"
             "  SELECT id FROM lanes JOIN nodes USING (graph_id, lane) WHERE status = 'ready'))"
             " AND status IN ('blocked', 'ready')",
             DB_ARGS(mission_id), NULL);
}

void graph_set_paused(const Graph *graph, bool paused)
{
    db_defer(graph->db, "UPDATE graphs SET paused = $2 WHERE id = $1",
             DB_ARGS(graph->id.text, DB_BOOL(paused)), NULL);
    graph_wake(graph);
}

void graph_set_width(const Graph *graph, int width)
{
    db_defer(graph->db, "UPDATE graphs SET width = $2 WHERE id = $1",
             DB_ARGS(graph->id.text, DB_INT(width)), NULL);
    graph_wake(graph);
}

void graph_forget(const Graph *graph, int n_kept)
{
    db_defer(graph->db,
             "DELETE FROM nodes WHERE graph_id = $1 AND finished_at IS NOT NULL"
             " AND number <= (SELECT last_number - $2 FROM graphs WHERE id = $1)",
             DB_ARGS(graph->id.text, DB_INT(n_kept)), NULL);
}

void graph_delete(const Graph *graph)
{
    db_defer(graph->db, "DELETE FROM graphs WHERE id = $1", DB_ARGS(graph->id.text), NULL);
}
