/* sweep.h - Removes what the retention rules let go.
 *
 * A pass begins each hour and takes one rule after another. It shares the sweeper's thread with the
 * recovery of runs, so it works for a small part of each tick, and goes on at the next.
 */
#pragma once

#include "common/db/db.h"

/* For every tick. Between passes it asks the database nothing. */
bool retention_sweep(Db *db, GError **error);

/* Has this copy begin a pass at its next tick. Any thread may call. */
void retention_hasten(void);
