/* step.h - Looks at a mission and does the next thing that it calls for.
 *
 * Everything follows from the row, so this may be called at any time, by any copy, any number of
 * times.
 */
#pragma once

#include "services/missions/missions/state.h"

/* In a transaction. If its check command is due, takes the lease for that and sets must_check. */
bool step_mission(Mission *mission, const char *lease, bool *must_check, GError **error);

/* Ends the mission as complete or, with an objection, has it go on with that. */
bool step_take_verdict(const Mission *mission, const char *objection, GError **error);

/* Announces the missions that have something to do. */
bool step_sweep(Db *db, GError **error);
