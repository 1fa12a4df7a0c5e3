/* tell.h - What a run says to its person, and to the conversation that it came from. */
#pragma once

#include "services/missions/graph/node.h"

bool tell_question(const Graph *graph, const Node *step, const char *question, GError **error);

/* whole is the run's first node, which has ended. */
bool tell_outcome(const Graph *graph, const Node *whole, GError **error);
