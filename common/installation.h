/* installation.h - The database's one row about itself, and how a process joins it. */
#pragma once

#include "common/db/plain.h"
#include "common/id.h"

typedef struct {
    Id id;
    Id store;               /* the folder, under COVEY_SANDBOX_FOLDERS, that holds all the files */
    const char *master_key; /* whichever of COVEY_MASTER_KEY's it is under; NULL if none */
} Installation;

/* The one that this process has joined. It never changes: after a restore, an upgrade or a change
 * of key, the process is replaced. */
extern Installation installation;

/* Reads it from the connection's current schema, as of any migration. */
bool installation_read(PGconn *pg, Installation *found, GError **error);

/* Runs while no service does, before a database that has data is migrated. It must not use a Db. */
typedef bool (*BeforeMigration)(size_t applied, GError **error);

/* Waits for the database and for any maintenance, then sets `installation` and the secrets' key.
 * Anyone migrates an empty database. One that has data is migrated only by a caller that gives
 * before_migration; the others wait for that one. */
bool installation_join(BeforeMigration before_migration, GError **error);

/* For each of the pool's new connections: makes it count as a service at work. If the installation
 * is no longer the one that was joined, this fails and stops the process. */
bool installation_attend(PGconn *pg, GError **error);
