/* link.h - This process's way to each backend, which it makes when one is first needed.
 *
 * What is known of a backend, good or bad, holds for a few seconds. Then one caller finds out
 * again, and while it is down the others fail at once. Any thread may call; calls block.
 */
#pragma once

#include "common/backend/way.h"
#include "common/db/plain.h"

/* For an operator's command that has not joined the installation; call it before the rest. Such a
 * process may lack the services' limits, so it takes a running sandbox as it finds it. */
bool link_visit(PGconn *pg, GError **error);

/* Returns a reference. A backend whose sandbox cannot isolate commands has none. The failure is
 * APP_ERROR_UNAVAILABLE, and suits anyone, as it names the backend but not its address. */
Way *link_find(int backend, GError **error);

/* Finds out now. Returns the sandbox's copy_report(), of which no part need be there, or fails with
 * the cause, for an admin. */
json_t *link_check(int backend, GError **error);

/* After a request has broken off: the next caller finds out again. */
void link_doubt(int backend);
