/* copy.h - Each running copy of a service tells of itself when it is asked.
 *
 * A roll call goes over the bus, and Redis says how many heard it. So there is no register to keep
 * up or to go stale, and an installation that nobody is watching does no work.
 */
#pragma once

#include "common/json.h"

/* Call once, before bus_start(). */
void copy_start(const char *service);

/* This process, as a new object: id (new at each start), service, host, version, started_ms,
 * time_ms, cpu_ms, memory_bytes, and what metrics_report() adds. */
json_t *copy_report(void);

/* A new array of the reports of all copies on the bus. Blocks until they have answered, or for a
 * second; n_silent is how many had not. Fails if Redis does. Not for the main loop. */
json_t *copy_call_roll(int64_t *n_silent, GError **error);
