/* migrate.h - Brings a schema up to date. Both calls work on the connection's current schema. */
#pragma once

#include "common/db/plain.h"

/* The number of this program's last migration. */
size_t migrate_latest(void);

/* How many it has had: 0 if it is empty. Refuses one that a newer Covey has used. */
bool migrate_count(PGconn *pg, size_t *applied, GError **error);

/* Inside a transaction: applies the missing migrations, up to that number. */
bool migrate_schema(PGconn *pg, size_t up_to, GError **error);
