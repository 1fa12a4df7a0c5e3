/* interrupt.h - Makes Ctrl-C cancel the work at hand instead of ending the program. */
#pragma once

#include "common/cancel.h"

/* From now on, SIGINT triggers the Cancel that is returned, and ends a read from the terminal with
 * EINTR. Call once, from the main thread. */
Cancel *interrupt_catch(void);

/* Forgets any Ctrl-C so far. */
void interrupt_reset(void);
