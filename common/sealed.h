/* sealed.h - Every column that holds text sealed under the master key. */
#pragma once

#include "common/db/plain.h"

typedef struct {
    const char *table;
    const char *column;
    const char *record; /* the column that it is bound to, which also tells the rows apart */
} SealedColumn;

/* Up to a zeroed row. A test fails if a column named sealed_… is missing from it. */
extern const SealedColumn sealed_columns[];

typedef struct {
    const char *from; /* NULL if it is lost, or if nothing is sealed yet */
    const char *to;
    int n_resealed;
    int n_unreadable; /* these are left as they are */
} Rekeying;

/* Inside a transaction: puts the current schema, which must be up to date, under another key. */
bool sealed_rekey(PGconn *pg, Rekeying *rekeying, GError **error);
