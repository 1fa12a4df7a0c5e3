/* pump.h - The thread that reads a terminal: its output, and what covey-inside says from within.
 *
 * It never waits for a reader of the log. It also stops the terminal once that is idle.
 */
#pragma once

#include "services/sandbox/terminals/terminal.h"

typedef struct Pump Pump;

/* Borrows the terminal, and the listener of common/sandbox/question.h. */
Pump *pump_start(Terminal *terminal, int listener, GError **error);

/* Call once nothing of the command is left. Returns when its last output is in the log. */
void pump_finish(Pump *pump);
