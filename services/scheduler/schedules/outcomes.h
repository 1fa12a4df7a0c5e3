/* outcomes.h - Looks at how scheduled runs went, and tells an owner when things go wrong. */
#pragma once

#include "services/scheduler/clock.h"

/* A run is first looked at so long after it was queued, and then ever more rarely. */
enum { FIRST_LOOK_MS = 1000 };

extern const ClockSource outcome_source;

/* Notifies the owner of the schedule whose id, owner_id, kind and name are in the row. what goes on
 * from its name, as in "has paused", and why is a sentence. */
bool outcomes_tell(Db *db, const PGresult *rows, int row, const char *what, const char *why,
                   GError **error);

/* Makes failure, or NULL for a success, the schedule's problem. Its owner hears of the first. */
bool outcomes_note(Db *db, const char *id, const char *failure, GError **error);
