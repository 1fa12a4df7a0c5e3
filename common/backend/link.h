/* link.h - This process's way to each backend, which it makes when one is first needed.
 *
 * What is known of a backend, good or bad, holds for a few seconds. Then one caller finds out
 * again, and while it is down the others fail at once. Any thread may call; calls block.
 */
#pragma once

#include "common/backend/way.h"

/* Returns a reference. A backend whose sandbox cannot isolate commands has none. The failure is
 * APP_ERROR_UNAVAILABLE, and suits anyone, as it names the backend but not its address. */
Way *link_find(int backend, GError **error);

/* Finds out now. Returns the sandbox's copy_report(), of which no part need be there, or fails with
 * the cause, for an admin. */
json_t *link_check(int backend, GError **error);

/* After a request has broken off: the next caller finds out again. */
void link_doubt(int backend);
