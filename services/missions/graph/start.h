/* start.h - Sets a graph's next node going. */
#pragma once

#include "services/missions/graph/node.h"

/* SQL that is true if `graphs g` may start another node. */
#define SQL_HAS_ROOM                                                                               \
    "NOT g.paused AND g.width > (SELECT count(*) FROM nodes WHERE graph_id = g.id"                 \
    " AND status IN ('running', 'checking'))"

/* Sets has_more to false once no other is due, or there is no room for one. */
bool start_next(const Graph *graph, bool *has_more, GError **error);
