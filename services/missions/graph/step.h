/* step.h - Moves a graph on. A step follows from the locked rows alone, so a repeated announcement
 * does nothing, and the sweep makes up for a lost one. */
#pragma once

#include "services/missions/graph/node.h"

/* Takes in the turns that have ended and starts what is due. An operation may call it too, to
 * answer with the work already begun. Not for a face's own functions. */
bool graph_step(const Graph *graph, GError **error);

void step_work(Job *job);

/* Announces each graph that has something to do. */
bool graph_sweep(Db *db, GError **error);

/* Deletes the chats of graphs and nodes that are gone. */
bool graph_sweep_chats(Db *db, GError **error);
