/* folders.h - The folders on disk, under COVEY_SANDBOX_FOLDERS.
 *
 * Each has two parts: its files, and a home for its commands' caches and settings. What is in them
 * is the commands' work, so the service never opens any of it.
 */
#pragma once

#include "common/sandbox/folder.h"

#include <glib.h>
#include <stdbool.h>

#define FOLDER_FILES "files"
#define FOLDER_HOME "home"

/* Makes the part if it is missing, and returns its path. Caller frees. */
char *folder_open(const Folder *folder, const char *part, GError **error);

/* No command may be running in it. */
bool folder_remove(const Folder *folder, GError **error);
