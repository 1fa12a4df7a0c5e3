/* plain.h - Statements on a connection of the caller's own, from pool_connect().
 *
 * For work on the database as a whole, which the pool's prepared and pipelined statements cannot
 * do.
 */
#pragma once

#include "common/db/pool.h"
#include "common/db/rows.h"

/* With no arguments, sql may be several statements, and the rows are the last one's. */
PGresult *plain_query(PGconn *pg, const char *sql, DbArgs args, GError **error);
bool plain_exec(PGconn *pg, const char *sql, DbArgs args, GError **error);
