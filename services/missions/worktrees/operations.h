/* operations.h - A task's worktree in the API. */
#pragma once

#include "common/api/operation.h"

extern const Operation worktree_operations[];
