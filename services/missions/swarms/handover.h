/* handover.h - Scaling a group loses no message. */
#pragma once

#include "common/work/graph.h"

/* Gives an agent the messages of the member that had this id, whose row is gone. A turn under way
 * is cancelled with kill, and otherwise goes on in the heir's name, so that it has edges. */
bool hand_over(const Graph *graph, const char *member_id, const char *heir, bool kill,
               GError **error);
