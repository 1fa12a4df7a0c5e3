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

/* A graph's record says why its commands cannot begin. graph_id is SQL. */
#define HELD_UP_COLUMN(graph_id)                                                                   \
    "(SELECT 'A command waits for the sandbox, and will go on by itself. Its last try got: “'"   \
    " || held_up || '”' FROM nodes WHERE graph_id = " graph_id                                     \
    " AND status = 'checking' AND held_up IS NOT NULL LIMIT 1) AS reason"
#define HELD_UP_FIELD                                                                              \
    "reason", FIELD_TEXT, .nullable = true, .about = "Why a command of its cannot begin."
