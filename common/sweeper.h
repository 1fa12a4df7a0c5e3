/* sweeper.h - A service's threads for work that is due by the clock. */
#pragma once

#include "common/db/db.h"

enum { SWEEP_HOURLY = 3600 * 1000 };

/* Every copy of the service runs it, so it must be safe to run twice at once. */
typedef struct {
    const char *name;
    bool (*sweep)(Db *db, GError **error);
    int64_t every_ms; /* 0 for every tick, of which a lease has six */
} Sweep;

/* sweeps ends with a zeroed row. Each call starts a thread, on which a slow sweep holds up only
 * those of its own list. Only the main thread calls these. */
void sweeper_start(const Sweep *sweeps);
void sweeper_stop(void);
