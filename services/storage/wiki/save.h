/* save.h - Makes a new version of a wiki page. */
#pragma once

#include "common/api/request.h"
#include "services/storage/knowledge/place.h"

enum { WIKI_MAX_ALIASES = 50 };

typedef struct {
    const char *id;
    const char *owner_id;
    Place place;
    int64_t version; /* 1 makes the page */
    const char *title;
    const json_t *aliases; /* may be NULL */
    const char *text;
    const char *former_title; /* becomes an alias, so that links outlive a rename; may be NULL */
    int64_t restored_from;    /* or 0 */
} Revision;

/* Needs a transaction, in which the page, if it exists, is locked. The caller is the author. */
bool wiki_save(Request *request, const Revision *revision, GError **error);
