/* pool.h - Connections to PostgreSQL. */
#pragma once

#include "common/db/db.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)

typedef struct {
    PGconn *pg;           /* in pipeline mode */
    GHashTable *prepared; /* the address of some SQL -> its statement's name */
    int n_names;
    bool broken;
    bool swollen; /* it has carried something huge, and libpq never shrinks its buffers */
} Connection;

/* A plain connection of the caller's own, with no time limits. */
PGconn *pool_connect(GError **error);

/* Waits in that lane for a free connection. With no lane, it does not wait. */
Connection *pool_borrow(const char *lane, GError **error);
void pool_return(Connection *connection);
