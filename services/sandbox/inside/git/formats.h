/* formats.h - Turns git's machine formats into JSON. Each returns a new reference, and skips what
 * it does not understand. Names that are not UTF-8 get U+FFFD. */
#pragma once

#include "common/json.h"

/* Of `status --porcelain=v2 --branch -z`: {branch, commit, upstream, ahead, behind, n_files, files:
 * [{path, old_path, staged, unstaged}]}, with at most GIT_MAX_FILES listed. */
json_t *git_parse_status(const GString *bytes);

/* Of `log -z` in this format: [{commit, author, email, time, subject, body}]. */
#define GIT_LOG_FORMAT "--format=%H%x00%an%x00%ae%x00%at%x00%s%x00%b"
json_t *git_parse_log(const GString *bytes);

/* Of `for-each-ref` in this format: {items: [{name, current, remote_only}], more, note}, with at
 * most GIT_MAX_BRANCHES listed. */
#define GIT_BRANCH_FORMAT "--format=%(HEAD)%(refname)"
json_t *git_parse_branches(const GString *bytes);

/* Of `ls-remote --symref`: the branch that HEAD names, or NULL. Caller frees. */
char *git_parse_default_branch(const GString *bytes);
