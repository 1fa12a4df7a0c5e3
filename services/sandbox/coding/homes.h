/* homes.h - Coding agents' homes, where they keep their sessions: in a folder's FOLDER_SESSIONS,
 * one for each chat and seat. Losing one costs only a retelling. */
#pragma once

#include "common/sandbox/folder.h"

/* Returns the part of the folder, and clears out the homes that have long gone unused. Caller
 * frees.
 */
char *homes_choose(const Folder *folder, const char *chat_id, const char *seat);

void homes_remove(const Folder *folder, const char *chat_id);
