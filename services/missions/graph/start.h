/* start.h - Sets a graph's next node going. */
#pragma once

#include "services/missions/graph/node.h"

/* SQL that is true if `graphs g` may start another node. */
#define SQL_HAS_ROOM                                                                               \
    "NOT g.paused AND g.width > (SELECT count(*) FROM nodes WHERE graph_id = g.id"                 \
    " AND status IN ('running', 'checking'))"

/* Marks the next node as begun. Leaves node NULL if none is due, or there is no room for one. */
bool start_pick(const Graph *graph, Node **node, GError **error);

/* For a node just picked. Clears has_more if it knows that no other is due. */
bool start_node(const Graph *graph, const Node *node, bool *has_more, GError **error);

/* Begins the turn of one whose first errand is done. tree_id may be NULL. */
bool start_after_errand(const Graph *graph, const char *id, const char *tree_id, GError **error);

/* The same for one that is to have no turn: it goes on to its last errand, with this result. */
void start_without_turn(const Graph *graph, const char *id, const char *tree_id,
                        const char *result);
