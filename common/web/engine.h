/* engine.h - The kinds of search engine. Each is a row of data. */
#pragma once

#include <stdbool.h>

/* The kinds, as a Field's choices. */
#define ENGINE_KINDS "searxng brave tavily"

typedef struct {
    const char *kind;
    const char *label;
    const char *base_url;   /* NULL if the team hosts its own */
    const char *key_header; /* a header, up to where the key goes; NULL if it takes no key */

    /* With a body, a search is a POST of that JSON object and the query. Otherwise it is a GET of
     * the path with the query at its end. */
    const char *path;
    const char *body;

    /* Places in the answer, as member names between dots. */
    const char *results;  /* a list of objects with title and url */
    const char *snippet;  /* within each of those */
    const char *reason;   /* what went wrong */
    const char *failures; /* a list of its sources that did not answer; may be NULL */

    bool html;             /* titles and snippets are HTML */
    const char *forbidden; /* what a 403 means, if the answer does not say */
    const char *throttled; /* what a 429 means, if waiting does not help */
} Engine;

/* NULL if there is no such kind. */
const Engine *engine_find(const char *kind);
