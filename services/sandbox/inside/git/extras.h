/* extras.h - The files that a worktree needs and no commit holds: what git ignores, such as
 * node_modules and .env, and plans that have not been committed. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* In a project. Returns a new list of paths. */
json_t *extras_list(GError **error);

/* In a worktree: takes those paths from its project, and keeps them out of its commits. */
bool extras_take(const json_t *paths, GError **error);

/* Copies those of the paths, up to a NULL, that are there. It overwrites nothing. */
void extras_copy(const char *from, const char *const *paths, const char *into);
