/* rotate.h - `covey rotate-key`: puts every stored secret under a new master key. */
#pragma once

#include <glib.h>
#include <stdbool.h>

extern const GOptionEntry rotate_options[];

bool rotate_key(char **arguments, GError **error);
