/* history.h - Notes which turn changed which file, in a place that commands cannot see.
 *
 * A file tool knows its change. What a command changed is found by comparing the folder with a copy
 * (history_copy.h) before and after it. Either way it goes into its turn's log (history_log.h).
 *
 * Hold the lock for all of these, and from before any write that is then noted. Nothing here stops
 * the work that it watches: a turn whose changes may have been missed is marked as incomplete.
 */
#pragma once

#include "common/descriptor.h"
#include "services/sandbox/inside/history_log.h"

/* Close the result to let others go on. */
Descriptor history_lock(GError **error);

/* A command of this run is about to start, and will have ended within that many seconds. */
void history_begin_command(const char *run, int64_t seconds);

/* True between the beginning of the run's command and its end. */
bool history_is_watching(const char *run);

/* These two return how many files the run has changed so far. The first returns -1 in place of 0 if
 * changes may have been missed. */
int64_t history_end_command(const char *run);
int64_t history_note_edit(const char *run, const Change *change);

/* These paths, up to a NULL, and all beneath them have just been changed by someone known, so no
 * running command is to be charged with them. */
void history_note_others(const char *const *paths);
