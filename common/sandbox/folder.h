/* folder.h - Names the files that a command or file tool works on. */
#pragma once

#include "common/id.h"

/* Beside a store's folders, a cache that backups leave out. */
#define STORE_BUNDLES "bundles"

/* Beside a folder's files, what lets turns be undone. Backups leave that out too, and a worktree's,
 * whose name begins the same. */
#define FOLDER_HISTORY "history"

/* There too, and also left out: coding agents' homes, which may hold a login. */
#define FOLDER_SESSIONS "sessions"

typedef struct {
    Id id;    /* a project's, or a person's for their own folder */
    Id tree;  /* if set, a task's worktree: a part of that folder, which stands in for its files */
    Id store; /* known only in the sandbox, which learns it from each request */
} Folder;

/* The id by which the API and its hints know those files. */
static inline const char *folder_name(const Folder *folder)
{
    return id_or_null(&folder->tree) ?: folder->id.text;
}

/* An id says which backend has its folder or terminal, so finding that takes no query and cannot go
 * stale. Off the built-in sandbox it is a version 8 UUID that ends in the backend's number. */
enum { BACKEND_BUILT_IN = 0 };

int folder_backend(const Id *id);

/* These make a new id: on that backend, or on the same one as another id. */
Id folder_id_on(int backend);
Id folder_id_beside(const Id *other);
