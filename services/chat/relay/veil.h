/* veil.h - Keeps a key out of a stream that is passed on in pieces. */
#pragma once

#include <glib.h>

/* Blots out the key wherever it stands in bytes. Returns how many may be passed on: the rest could
 * be its start. A key short enough to occur by chance, as "ollama" does, is no secret, and stays.
 */
size_t veil_apply(const char *key, GString *bytes);
