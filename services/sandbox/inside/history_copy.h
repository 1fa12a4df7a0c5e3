/* history_copy.h - A copy of the folder's files, against which a command's changes show.
 *
 * It holds the regular files that ripgrep lists, so neither .git nor what is ignored.
 */
#pragma once

#include "services/sandbox/inside/history_log.h"

typedef void ChangeFound(const Change *change, void *data);

/* Reads the files whose size or times have changed since the last call, and tells found, which may
 * be NULL, of those that differ. Returns false if it may have missed any. */
bool copy_update(ChangeFound *found, void *data);
