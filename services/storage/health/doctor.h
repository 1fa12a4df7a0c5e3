/* doctor.h - `covey doctor`: the health page's checks, for when there is no page to look at. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A bare command. It changes nothing, and fails if any check does. */
bool doctor_run(char **arguments, GError **error);
