/* escape.h - The ways in which the web writes one character as several. */
#pragma once

#include <glib.h>

typedef enum { ESCAPE_NONE, ESCAPE_URL, ESCAPE_JSON, ESCAPE_HTML, N_ESCAPES } Escape;

/* text as part of a URL or form, or of a JSON string; otherwise a copy. Caller frees. */
char *escape_write(Escape kind, const char *text);

/* If an escape begins at at, appends what it stands for and returns its length; otherwise 0.
 * Reads a few bytes at most, and never past a NUL. */
size_t escape_read(Escape kind, const char *at, GString *out);
