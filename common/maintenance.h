/* maintenance.h - Has the database to oneself, on whatever hosts the services run.
 *
 * A restore, an upgrade and a change of key all need that. The services drain and exit, their
 * supervisors start them again, and the new ones wait. It rests on PostgreSQL's advisory
 * locks, so it ends by itself if its process dies.
 */
#pragma once

#include "common/db/plain.h"

/* Returns once no service has a connection. It lasts until pg closes, or maintenance_end(). The
 * calling process must use neither a Db nor Redis. */
bool maintenance_begin(PGconn *pg, GError **error);
bool maintenance_end(PGconn *pg, GError **error);

/* Inside a transaction: waits until there is no maintenance, and keeps it off until the end. Only
 * one transaction at a time gets through. */
bool maintenance_wait(PGconn *pg, GError **error);

/* Makes maintenance wait for this connection to close. admitted is false if it has begun. */
bool maintenance_attend(PGconn *pg, bool *admitted, GError **error);

/* Stops this service as SIGTERM does: at once, or when the bus says so. */
void maintenance_give_way(void);
void maintenance_listen(void);
