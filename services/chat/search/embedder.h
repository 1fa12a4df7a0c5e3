/* embedder.h - The thread that embeds passages, a batch at a time, the newest first.
 *
 * What is still to do is in the database, so any copy may do it, and a restart loses nothing.
 */
#pragma once

/* Call before bus_start(). */
void embedder_start(void);
void embedder_stop(void);
