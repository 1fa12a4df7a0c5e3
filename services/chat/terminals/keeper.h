/* keeper.h - The thread that follows the sandbox's terminals while there are any.
 *
 * It stores their ends, wakes the runs that wait for them, and closes orphans. Every copy of the
 * service has one, and all that it does is safe to do twice.
 */
#pragma once

/* Call once, before bus_start(). */
void keeper_start(void);
void keeper_stop(void);

/* Tells every copy's keeper that there is something to follow. Any thread may call. */
void keeper_rouse(void);
