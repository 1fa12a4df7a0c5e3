/* listener.h - The socket that COVEY_SOCKET names: a path, or HOST:PORT. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the descriptor, or -1. */
int listener_open(const char *name, GError **error);

/* Refuses new connections, and loses none that were made. Afterwards accept() fails. */
void listener_close(int listener);

/* Whether a FastCGI server takes requests there. */
bool listener_probe(const char *name, GError **error);
