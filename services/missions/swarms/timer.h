/* timer.h - An object's one timer: a delayed node, in a lane apart so that its messages go on. */
#pragma once

#include "services/missions/graph/node.h"

/* For the object that is handling node. It replaces any timer that the object had. */
bool timer_set(const Graph *graph, const Node *node, int64_t seconds, GError **error);

bool timer_cancel(const Graph *graph, const char *member_id, GError **error);

static inline bool node_is_timer(const Node *node)
{
    return json_has_text(node->data, "kind", "delay");
}

/* Its time has come, so it joins its object's inbox. */
bool timer_fire(const Graph *graph, const Node *node, GError **error);
