/* engine.h - Takes announced missions from the queue, steps them, and runs their check commands. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool engine_start(GError **error);
void engine_drain(void);
