/* commands.h - `covey backup` and `covey restore`, which work whether or not the services run. */
#pragma once

#include <glib.h>
#include <stdbool.h>

extern const GOptionEntry backup_options[];
bool backup_command(char **arguments, GError **error);

extern const GOptionEntry restore_options[];
bool restore_command(char **arguments, GError **error);
