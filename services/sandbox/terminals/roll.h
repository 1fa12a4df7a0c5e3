/* roll.h - All the terminals that are running, and the last that have ended. Any thread may call.
 */
#pragma once

#include "services/sandbox/terminals/terminal.h"

void roll_add(Terminal *terminal);

/* Returns a reference, or fails with APP_ERROR_NOT_FOUND. */
Terminal *roll_find(const Folder *folder, const char *id, GError **error);

/* Call after a terminal's version has changed, and then for one that has ended. */
void roll_note_change(void);
void roll_note_end(Terminal *terminal);

/* Waits until something has changed since that was given out, and returns what to give next. */
int64_t roll_await_change(int64_t seen, int64_t deadline);

/* Waits until this many of the terminals have a result, or are unknown. Returns a new list of the
 * states of those that are known. Waiting for a terminal counts as using it. */
json_t *roll_call(const Id *store, const json_t *ids, size_t wanted, int64_t deadline);

/* Ends all but these, sparing any too new to be on record. Returns how many run. */
int roll_keep_only(const Id *store, const json_t *ids);
