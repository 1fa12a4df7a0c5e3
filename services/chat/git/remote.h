/* remote.h - A project's remote, and the transfers to and from it: git_remotes and git_transfers.
 *
 * A task's folder must be a project's. Calls block, a transfer for as long as it takes.
 */
#pragma once

#include "common/sandbox/git_task.h"

/* Clones from the arguments' url, or fetches, pulls or pushes; if those give a url, it must be the
 * project's remote. It goes on only while the person takes part in the project and keeps the
 * credential. One at a time in a project: another is APP_ERROR_CONFLICT. */
json_t *git_transfer(const GitTask *task, GError **error);

/* Stops the transfer that is under way, or forgets the one that failed. */
json_t *git_transfer_stop(const GitTask *task, GError **error);

json_t *git_remote_set(const GitTask *task, GError **error);

/* {url, transfer: {kind, progress, error}}; each may be null. */
json_t *git_remote_show(const GitTask *task, GError **error);
