/* suggest.h - Guesses what a mistyped word was meant to be. */
#pragma once

#include <glib.h>

/* Returns " Did you mean `CLOSEST`?", to follow a sentence, or "" if no candidate is close.
 * candidates holds strings. Caller frees. */
char *suggest(const char *typed, const GPtrArray *candidates);
