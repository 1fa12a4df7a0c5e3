/* folders.h - The folders on disk, at COVEY_SANDBOX_FOLDERS/STORE/ID.
 *
 * Each has three parts: its files, a home for its commands' caches and settings, and a history of
 * its turns' edits. Coding agents add homes of their own. What is in them is the commands' work, so
 * the service never opens any of it.
 * A worktree has files and a history of its own, as the parts files-TREE and history-TREE.
 */
#pragma once

#include "common/sandbox/folder.h"

#include <glib.h>
#include <stdbool.h>

#define FOLDER_FILES "files"
#define FOLDER_HOME "home"

/* Fails unless the store is here. Otherwise a host that used its own sandbox, and not the one that
 * has the files, would show people empty folders. */
bool folder_find_store(const char *name, Id *store, GError **error);

/* For a backend that has no project yet. One that is there is no failure. */
bool folder_make_store(const char *name, GError **error);

bool folder_exists(const Folder *folder);

bool folder_has_tree(const Folder *folder);

/* Makes the part if it is missing, and returns its path. Caller frees. */
char *folder_open(const Folder *folder, const char *part, GError **error);

/* With a tree, removes only that. No command may be running in it. */
bool folder_remove(const Folder *folder, GError **error);
