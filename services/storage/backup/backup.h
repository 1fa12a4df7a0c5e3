/* backup.h - Writes the whole installation, as of any migration, into one archive. */
#pragma once

#include "common/db/plain.h"
#include "services/storage/backup/progress.h"

typedef struct {
    const char *passphrase; /* with neither this nor the next, the archive holds no secrets */
    bool under_master_key;  /* which then serves as the passphrase */
    const char *obstacle;   /* why the backends cannot be reached, or NULL */
    Progress progress;
} Backup;

/* Call it in one's turn. Returns the archive's summary, which may name backends that are
 * missing from it. After a failure, close pg. */
json_t *backup_write(PGconn *pg, Backup *backup, int fd, GError **error);
