/* leftovers.h - Stops the background commands of a run that is cancelled or a chat that is deleted.
 */
#pragma once

/* Call once, before bus_start(). */
void leftovers_init(void);
