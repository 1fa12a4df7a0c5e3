/* index.h - Puts text where search_find() finds it.
 *
 * Call these inside the transaction that changes the subject, with its row locked. They are sent
 * with its next query or its commit, which reports any failure. So that a subject leaves the index
 * however it is deleted, give its table this:
 *
 *     CREATE TRIGGER unindex AFTER DELETE ON memories REFERENCING OLD TABLE AS gone
 *         EXECUTE FUNCTION unindex();
 */
#pragma once

#include "common/db/db.h"

/* On the bus, when there are new passages to embed. */
#define NEWS_PASSAGES "passages"

/* Bits, so that a query can name several. */
typedef enum {
    SEARCH_MEMORY = 1 << 0,
    SEARCH_DOCUMENT = 1 << 1,
    SEARCH_PAGE = 1 << 2,
    SEARCH_MANUAL = 1 << 3,
    SEARCH_LAST_KIND = SEARCH_MANUAL,
} SearchKind;

/* "memory", "document", "page" or "manual". */
const char *search_kind_name(SearchKind kind);

typedef struct {
    SearchKind kind;
    const char *subject_id;
    const char *scope;      /* one of SCOPE_CHOICES */
    const char *owner_id;   /* who also pays for embedding it */
    const char *project_id; /* read only for that scope */
    const char *title;      /* searched with every passage; may be NULL */
    const char *text;       /* a form feed always ends a passage */
    double weight;          /* multiplies its score: 0 means 1, and 1.5 is a great deal */
    bool fades;             /* from now on it loses a little to what is newer */
} SearchEntry;

/* Replaces what the subject had. Passages that have not changed keep their ids, owners and
 * embeddings. */
void search_put(Db *db, const SearchEntry *entry);
