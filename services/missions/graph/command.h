/* command.h - A node's command or errand, which runs outside any transaction and needs a lease. */
#pragma once

#include "common/work/graph.h"

extern const Queue command_queue;

/* With input, the command's output is the node's result. Otherwise it checks the result given. */
void command_queue_up(const Graph *graph, const char *id, const char *input, const char *result);

/* For a node that has just been picked: see face.h. */
void command_queue_errand(const Graph *graph, const char *id);

/* Has an errand that must wait run again after a lease. That uses up none of its tries. */
void command_put_off(const Graph *graph, const char *id);

void command_work(Job *job);

/* Announces again those that nobody took, or whose leases have lapsed. */
bool command_sweep(Db *db, GError **error);
