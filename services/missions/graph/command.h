/* command.h - A node's command, which runs outside any transaction and so needs a lease. */
#pragma once

#include "common/work/graph.h"

extern const Queue command_queue;

/* With input, the command's output is the node's result. Otherwise it checks the result given. */
void command_queue_up(const Graph *graph, const char *id, const char *input, const char *result);

void command_work(Job *job);

/* Announces again those that nobody took, or whose leases have lapsed. */
bool command_sweep(Db *db, GError **error);
