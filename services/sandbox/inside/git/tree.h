/* tree.h - A task's worktree, from inside.
 *
 * A tree of `git worktree` would need the right to write to its project's .git. So this is a
 * repository of its own, which borrows the project's objects read-only and hands its commits over
 * as a pack. No command of the task's is running meanwhile, and each verb may be repeated.
 */
#pragma once

#include "services/sandbox/inside/git/repository.h"

/* The last file to be written as the repository is laid. */
#define TREE_ALTERNATES GIT_FOLDER "/objects/info/alternates"

/* Packs what the project lacks of these commits, each on a line, for `tree-keep` to take. */
bool tree_hand_over(GString *commits, const char *tip, GError **error);

/* Ends a merge with the project's side as first parent, as if the project had merged the task. */
bool tree_commit_merge(const char *tip, const char *message, GError **error);

/* A new list of the first GIT_MAX_CONFLICTS names, as valid text. names may be NULL. */
json_t *tree_list_files(GStrv names);

/* Fails with errno's reason. */
bool tree_cannot_write(GError **error);
