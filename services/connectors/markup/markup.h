/* markup.h - Turns Markdown into messages that a platform takes. No I/O; any thread may call. */
#pragma once

#include <glib.h>

/* How one platform writes and counts text. */
typedef struct Dialect Dialect;

/* One message. Both forms fit the platform's limit, and hold the same words. */
typedef struct {
    char *rich;  /* in the platform's markup, with everything that it opens closed */
    char *plain; /* for when the platform refuses that */
} Part;

/* A new array of Part, which frees them; empty if there is nothing to show. The same text always
 * gives the same parts. */
GPtrArray *markup_render(const Dialect *dialect, const char *markdown);

/* The same array, with the text as it is for its one part. */
GPtrArray *markup_keep(const char *text);
