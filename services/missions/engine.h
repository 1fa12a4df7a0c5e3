/* engine.h - Serves the queues of missions, graphs and their commands, and sweeps for all three. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool engine_start(GError **error);
void engine_drain(void);
