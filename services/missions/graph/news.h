/* news.h - What has befallen a graph's nodes since its last step: a turn has ended, or what a node
 * is part of has. Nobody writes that down; it is read from the runs, missions and parents. */
#pragma once

#include "services/missions/graph/node.h"

/* SQL that is true of `nodes n` if it must stop for the sake of what it is part of. A pause lets a
 * command finish, since that spends nothing and would otherwise cost its turn again. */
#define SQL_MUST_STOP                                                                              \
    "n.finished_at IS NULL AND (n.bound OR n.mission_id IS NOT NULL) AND (why_called_off(n)"       \
    " IS NOT NULL OR (n.status = 'running' AND is_suspended(n)))"

#define SQL_TURN_IS_OVER                                                                           \
    "n.status = 'running' AND n.run_id IS NOT NULL"                                                \
    " AND (SELECT finished_at IS NULL FROM runs WHERE id = n.run_id) IS NOT TRUE"

/* A row for each node, with its id, in the order in which to take them. */
PGresult *news_read(const Graph *graph, GError **error);
bool news_take(const Graph *graph, const PGresult *rows, int row, GError **error);
