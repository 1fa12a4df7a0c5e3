/* listener.h - The socket that COVEY_SOCKET names. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the descriptor, or -1. */
int listener_open(const char *path, GError **error);

/* Whether a FastCGI server takes requests there. */
bool listener_probe(const char *path, GError **error);
