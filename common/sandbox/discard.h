/* discard.h - The discarded_folders table, which lets a transaction delete a folder. */
#pragma once

#include "common/db/db.h"

/* The advisory lock that a backup holds. Its snapshot may refer to any folder, so none is removed
 * meanwhile. */
#define BACKUP_LOCK "1129272921, 3"
#define SQL_BACKUP_RUNS "NOT pg_try_advisory_xact_lock_shared(" BACKUP_LOCK ")"

/* Needs a transaction. The files go within some seconds, or once the sandbox is back. */
void folder_discard(Db *db, const char *id);

bool folder_sweep(Db *db, GError **error);
