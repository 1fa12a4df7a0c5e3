/* errands.h - The errands that somebody may still want to hear of, by their runs. Any thread may
 * call.
 */
#pragma once

#include "services/sandbox/coding/errand.h"

/* First ends whatever errand the chat has left. A run's second beginning changes nothing. */
bool errands_begin(const Folder *folder, json_t *order, GError **error);

/* Returns a new reference, and keeps the errand for that much longer. APP_ERROR_NOT_FOUND after a
 * restart, or once it has been given up. */
Errand *errands_find(const Folder *folder, const char *run_id, int64_t keep_ms, GError **error);

/* Cancels the run's errand if it is under way, waits for its end, and forgets it. */
void errands_end(const Folder *folder, const char *run_id);

/* Cancels a run's errand without waiting. For a chat, its processes and their homes go too. */
void errands_abandon(const Folder *folder, const char *origin_id);
