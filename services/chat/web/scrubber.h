/* scrubber.h - Removes secret values from what a server sent back.
 *
 * A value is found as it is, in base64 at any alignment, or as it was put into a URL, a form or
 * JSON; and each of those under one more layer of URL, JSON or HTML escapes, in any mixture of
 * escaped and plain characters. Time is linear in the text, which is searched only for the
 * values that one pass over it cannot rule out.
 */
#pragma once

#include <glib.h>

typedef struct Scrubber Scrubber;

Scrubber *scrubber_new(void);
void scrubber_free(Scrubber *scrubber);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scrubber, scrubber_free)

/* Both are copied. */
void scrubber_add(Scrubber *scrubber, const char *name, const char *value);

/* Puts [secret NAME] in each value's place. bytes need not be text; if they are, they stay so. */
void scrubber_apply(const Scrubber *scrubber, GString *bytes);
