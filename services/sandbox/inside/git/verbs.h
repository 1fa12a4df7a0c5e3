/* verbs.h - What `covey-inside git` can do. The service has checked the arguments' shape. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Returns a new object. */
typedef json_t *GitVerb(const json_t *arguments, GError **error);

/* These find nothing in a folder that has no repository. */
GitVerb git_status, git_diff, git_log, git_branches;

GitVerb git_init, git_stage, git_unstage, git_commit, git_switch, git_set_remote;

#define TREE_PACK "/.git/covey.pack" /* in which a worktree hands its commits over */
#define TREE_NEEDS_BRANCH "It waits until the project has a branch checked out."

/* For a task: the first four run in its worktree, each after git_tree_mend(), and the rest in its
 * project. services/missions/worktrees/ calls them. */
GitVerb git_tree_open, git_tree_commit, git_tree_merge, git_tree_close;
GitVerb git_tree_plan, git_tree_keep, git_tree_land;

/* Gives a worktree its repository, and clears away what a killed git has left there. */
bool git_tree_mend(const json_t *arguments, GError **error);

/* These need a SandboxRemote. */
GitVerb git_clone, git_fetch, git_push;

/* These change the files, after a transfer. They are apart so that stopping one cannot cut them
 * short. */
GitVerb git_end_clone, git_end_pull;
