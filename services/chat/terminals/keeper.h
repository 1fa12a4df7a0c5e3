/* keeper.h - The threads that follow each backend's terminals while there are any.
 *
 * They store their ends, wake the runs that wait for them, and close orphans. Every copy of the
 * service has its own, and all that they do is safe to do twice.
 */
#pragma once

/* Call once, before bus_start(). */
void keeper_start(void);
void keeper_stop(void);

/* Tells every copy that there is a terminal to follow or, with "", a run that waits for some. Any
 * thread may call. */
void keeper_rouse(const char *terminal_id);
