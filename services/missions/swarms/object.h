/* object.h - How an object is called, whether it is built in or an executable.
 *
 * In:  {type: init|message|timer|bounce, name, from, text, config, state}
 * Out: {state?, reply?, send?: [{to, text}], broadcast?, timer_seconds?}
 *
 * Its new state, its messages and the end of its node are one transaction.
 */
#pragma once

#include "common/swarm/post.h"
#include "services/missions/graph/node.h"

/* Replaces text with what an executable reads. */
bool object_write_input(const Graph *graph, const Node *node, GString *text, GError **error);

/* Carries out what an executable wrote. Output that makes no sense is a fault, for the caller to
 * record, and none of it is carried out. */
bool object_take_output(const Graph *graph, const Node *node, GError **fault, GError **error);

/* Calls a built-in one, and completes the node. */
bool object_call(const Graph *graph, const Node *node, GError **error);
