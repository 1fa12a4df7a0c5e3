/* scaffold.h - The files of a new extension, which are those in cli/scaffold/. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Makes the folder, which must not exist, and whose last part names the extension. */
bool scaffold_write(const char *folder, GError **error);
