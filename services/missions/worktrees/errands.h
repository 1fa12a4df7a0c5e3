/* errands.h - What is done for a task before its turn and after it. Each returns a finding for
 * worktrees_take_errand(), as a Face's run_errand does. */
#pragma once

#include "services/missions/graph/node.h"
#include "services/missions/worktrees/worktree.h"

/* Finds {has_tree}, {} or {wait}. */
json_t *worktree_open(Worktree *tree, GError **error);

/* Commits, merges, checks and lands. Finds {landed}, {objection}, {conflicts, has_moved} or {wait}.
 */
json_t *worktree_merge(Worktree *tree, const Node *node, GError **error);

/* The result with which a person has accepted its work, or NULL. */
static inline const char *accepted_result(const Node *node)
{
    return json_get_text(node->data, "accepted");
}
