/* conflict.h - Makes a task of a conflict. The task that met it stays open, blocked by that one, so
 * whatever waits for it (dependents, a wave) goes on waiting. Both need the board's lock. */
#pragma once

#include "services/missions/graph/node.h"

/* finding is worktree_merge()'s. */
bool conflict_take(const Graph *board, const Node *node, const json_t *finding, GError **error);

/* For any task that has ended. */
bool conflict_note_end(const Graph *board, const Node *node, GError **error);
