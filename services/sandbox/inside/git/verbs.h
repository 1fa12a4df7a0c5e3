/* verbs.h - What `covey-inside git` can do. The service has checked the arguments' shape. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Returns a new object. */
typedef json_t *GitVerb(const json_t *arguments, GError **error);

/* These find nothing in a folder that has no repository. */
GitVerb git_status, git_diff, git_log, git_branches;

GitVerb git_init, git_stage, git_unstage, git_commit, git_switch, git_set_remote;

/* These need a SandboxRemote. */
GitVerb git_clone, git_fetch, git_pull, git_push;
