/* setup.h - Makes the first admin. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Makes that admin from the settings, if they name one and there is nobody yet. */
bool setup_unattended(GError **error);

/* Prints the one-time link, if there is nobody yet. */
bool setup_print_link(char **arguments, GError **error);
