/* oauth_challenge.h - Reads WWW-Authenticate, and lists of scopes. Callers free every result. */
#pragma once

#include <glib.h>

/* A parameter of the header's Bearer challenge, or NULL. header may be NULL. */
char *challenge_parameter(const char *header, const char *name);

/* Adds each of the words that the list lacks. Both have spaces between; words may be NULL. */
void scopes_add(GString *list, const char *words);
