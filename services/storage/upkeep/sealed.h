/* sealed.h - Puts every column that holds sealed text under another master key. */
#pragma once

#include "common/db/plain.h"

typedef struct {
    const char *from; /* NULL if it is lost, or if nothing is sealed yet */
    const char *to;
    int n_resealed;
    int n_unreadable; /* these are left as they are */
} Rekeying;

/* Inside a transaction: puts the current schema, which must be up to date, under another key. */
bool sealed_rekey(PGconn *pg, Rekeying *rekeying, GError **error);
