/* close.h - Removes the worktrees of tasks that have ended or gone, once their work is on a branch.
 */
#pragma once

#include "common/db/db.h"
#include "common/redis/queue.h"

extern const Queue worktree_queue;

void worktree_work(Job *job);
bool worktree_sweep(Db *db, GError **error);
