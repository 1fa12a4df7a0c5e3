/* repository.h - The folder's repository, as Covey's git sees it.
 *
 * Anyone who can write a file can write .git/config or a hook. Were git to heed those, an agent
 * without `shell` could run commands, and any code could use a person's credential while they
 * push. So git is shown a private stand-in for the shared part of .git. That has links to the
 * objects and references, no hooks, and only the settings that name no program and no address.
 */
#pragma once

#include "common/descriptor.h"
#include "common/sandbox/sandbox.h"

#define GIT_FOLDER SANDBOX_FOLDER "/.git"
#define REMOTE_BRANCHES "refs/remotes/origin/"
#define LOCAL_BRANCHES "refs/heads/"

typedef enum { GIT_READS, GIT_WRITES, GIT_TRANSFERS } GitUse;

bool repository_exists(void);

/* Whether there is one, and repository_prepare() would not refuse it for its kind of hash. */
bool repository_is_supported(void);

/* Waits for others' changes, which git itself would refuse to. Close the result to let them go on.
 */
Descriptor repository_lock(GError **error);

/* Sets the environment in which git then runs. Call once, even if there is no repository yet. */
bool repository_prepare(GitUse use, GError **error);

bool repository_create(const char *branch, GError **error);

/* Whether a revision, which must not come from outside as it is, names a commit. */
bool repository_has(const char *revision);

/* Whether the first revision is the second, or comes after it. */
bool repository_holds(const char *later, const char *earlier);

/* A branch's commit; NULL if there is no such branch, or its name is NULL. Caller frees. */
char *repository_tip(const char *branch);

/* Fails unless the branch is still at from, which is NULL for a new one. It changes no file. */
bool repository_move(const char *branch, const char *from, const char *to, GError **error);

/* In the folder, or in a tree that someone has added with `git worktree`. */
bool repository_is_checked_out(const char *branch);

/* For when a git that had locked the branch was killed. The second frees the index and HEAD too. */
void repository_unlock_branch(const char *branch);
void repository_break_locks(const char *branch);

/* Fails unless this can be a branch's name, which no option or revision expression can. */
bool repository_check_branch(const char *name, GError **error);

/* Fails unless this is a path within the folder. */
bool repository_check_path(const char *path, GError **error);

/* The branch that is checked out. Caller frees. */
char *repository_branch(GError **error);

/* These two write the repository's own settings, for git in a terminal as well as ours. */
bool repository_set_origin(const char *url, GError **error);
bool repository_track(const char *branch, GError **error);

/* Makes a branch from origin's of the same name, which it then tracks, and checks it out. */
bool repository_adopt(const char *branch, GError **error);
