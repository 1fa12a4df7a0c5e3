/* pool.h - Connections to PostgreSQL. */
#pragma once

#include "common/db/watch.h"

/* The most that a statement on a pooled connection may take. */
#define STATEMENT_SECONDS 30

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)

typedef struct {
    PGconn *pg;           /* in pipeline mode */
    GHashTable *prepared; /* the address of some SQL -> its statement's name */
    DbWatch *watch;
    int n_names;
    bool broken;
    bool swollen; /* it has carried something huge, and libpq never shrinks its buffers */
} Connection;

/* A plain connection of the caller's own, with no time limits. */
PGconn *pool_connect(GError **error);

/* Waits in that lane for a free connection. With no lane, it does not wait. */
Connection *pool_borrow(const char *lane, GError **error);
void pool_return(Connection *connection);
