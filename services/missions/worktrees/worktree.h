/* worktree.h - A task's worktree, in the hands of a job that runs outside any transaction.
 *
 * Git does the work, in the sandbox: see services/sandbox/inside/git/tree.h. The row is written
 * after each step, and any step may be repeated.
 */
#pragma once

#include "common/redis/queue.h"
#include "common/sandbox/git_task.h"

/* Start with db, job and id. */
typedef struct {
    Db *db;
    Job *job;
    const char *id;
    json_t *row; /* as worktree_read() left it, with any changes since */
} Worktree;

void worktree_clear(Worktree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worktree, worktree_clear)

/* Reads the columns of worktrees, which are null if the task has none yet, and what git must know.
 */
bool worktree_read(Worktree *tree, GError **error);

static inline const char *worktree_text(const Worktree *tree, const char *name)
{
    return json_get_text(tree->row, name);
}

static inline bool worktree_is(const Worktree *tree, const char *name)
{
    return json_get_bool(tree->row, name);
}

/* Consumes changes, an object of columns, and tells the board's open pages. If the job has lost its
 * lease, it fails with APP_ERROR_CANCELLED. */
bool worktree_write(Worktree *tree, json_t *changes, GError **error);

Folder worktree_folder(const Worktree *tree);

typedef enum {
    IN_TREE,
    IN_NEW_TREE,
    IN_PROJECT,
    IN_PROJECT_READING,
    IN_PROJECT_WITH_TREE,
} GitPlace;

/* Runs a verb on the row, and on more, which it consumes and which may be NULL. A tree that is
 * missing gives APP_ERROR_NOT_FOUND, and git's refusal APP_ERROR_CONFLICT. */
json_t *worktree_git(const Worktree *tree, GitPlace place, const char *verb, json_t *more,
                     GError **error);

/* Puts what a verb has handed over on a branch of the project, unless its target holds it all. */
bool worktree_keep(Worktree *tree, json_t *handed, GError **error);

/* Ends what the task has left running there. */
bool worktree_quiet(const Worktree *tree, GError **error);
