/* links.h - Finds the [[links]] in a wiki page's Markdown. */
#pragma once

#include <glib.h>

enum { WIKI_MAX_NAME_CHARS = 100 };

/* What cannot be in a page's name, because it means something in a link. */
#define WIKI_RESERVED "[]|#"

/* Returns a new array of the names that are linked to, as they are written, each once. In
 * [[Name#Heading|label]] only the name counts, and code holds no links. */
GPtrArray *wiki_find_links(const char *text);

/* A name without regard to case, width and spacing. Caller frees. */
char *wiki_key(const char *name);
