/* face.h - The part of the task face that gives a project's tasks worktrees, and merges them. */
#pragma once

#include "services/missions/graph/face.h"

bool worktrees_need_errand(const Graph *board, const Node *node, bool *needs, GError **error);
json_t *worktrees_run_errand(Db *db, Job *job, const Node *node, GError **error);
bool worktrees_take_errand(const Graph *board, const Node *node, const json_t *finding,
                           GError **error);

/* Tells the agent of a task that has a worktree where it is. */
bool worktrees_append_brief(Db *db, const Node *node, GString *text, GError **error);

/* A person has accepted a task's work as it is. In place of its next turn and its check, that is
 * merged, and the task completes with this result. NULL takes that back. */
void worktrees_accept(const Graph *board, const Node *node, const char *result);
