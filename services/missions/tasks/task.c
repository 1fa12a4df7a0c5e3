#include "services/missions/tasks/task.h"

bool board_open(Db *db, const NewGraph *new_board, Graph *board, GError **error)
{
    NewGraph graph = *new_board;
    graph.face = ORIGIN_TASK;
    graph.width = graph.width ?: DEFAULT_BOARD_WIDTH;
    if (!graph_open(db, &graph, board, error))
        return false;
    db_defer(db,
             "INSERT INTO boards VALUES ($1, coalesce((SELECT prefix_for(name) FROM projects"
             " WHERE id = $1), $2)) ON CONFLICT DO NOTHING",
             DB_ARGS(graph.id, graph.mission_id ? "M" : "T"), NULL);
    return true;
}

bool task_create(const Graph *board, const NewTask *task, Id *id, GError **error)
{
    NewNode node = task->node;
    node.max_attempts = node.max_attempts ?: DEFAULT_TASK_ATTEMPTS;
    if (!node_add(board, &node, id, error))
        return false;

    g_autofree char *labels = task->labels ? json_format(task->labels) : NULL;
    db_defer(board->db, "INSERT INTO tasks VALUES ($1, $2, $3, $4)",
             DB_ARGS(id->text, task->assignee_id, labels ?: "[]", task->template), NULL);
    return true;
}
