/* step.h - Moves a graph on. A step follows from the locked rows alone, so a repeated announcement
 * does nothing, and the sweep makes up for a lost one. */
#pragma once

#include "services/missions/graph/node.h"

/* Takes in the turns that have ended and starts what is due. An operation may call it too, to
 * answer with the work already begun. Not for a face's own functions. */
bool graph_step(const Graph *graph, GError **error);

/* The same for an announced graph. A node over which the step fails twice is failed. */
void step_work(Job *job);

/* Outside a transaction: fails a node whose moves cannot be recorded, unless fault is an outage. */
bool step_give_up(Db *db, const char *graph_id, const char *node_id, const GError *fault,
                  GError **error);
