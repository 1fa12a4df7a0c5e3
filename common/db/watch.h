/* watch.h - Ends a wait for a PostgreSQL that has frozen.
 *
 * The server's own time limits stop with it, and libpq has none for a Unix socket or for a host
 * that still acknowledges. So the main loop cuts a connection that is overdue, and its caller finds
 * it lost.
 */
#pragma once

#include "common/db/db.h"

typedef struct DbWatch DbWatch;

/* For a connection's socket. */
DbWatch *db_watch_new(int socket);
void db_watch_free(DbWatch *watch);

/* Around a call that may wait for statements which the server itself stops after so many seconds.
 */
void db_watch_begin(DbWatch *watch, int statement_seconds);
void db_watch_end(DbWatch *watch);

/* Inside a transaction: lets each of its statements take an hour. */
void db_be_patient(Db *db);
