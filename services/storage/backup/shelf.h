/* shelf.h - The archives in COVEY_BACKUPS. The folder is the only record of them, and a file that
 * is not named as Covey names them is left alone. */
#pragma once

#include "common/json.h"
#include "services/storage/backup/output.h"

#define SHELF_MANUAL "manual"
#define SHELF_SCHEDULED "scheduled"
#define SHELF_UPGRADE "upgrade"

/* [{id, name, kind, bytes, encrypted, created_at}], the newest first. */
json_t *shelf_list(GError **error);

/* Begins an archive, and clears away what killed ones have left. Call it only in one's turn. */
Output *shelf_open(const char *kind, GError **error);

json_t *shelf_find(const char *id, GError **error);
bool shelf_delete(const char *id, GError **error);

/* Deletes all but the newest few of one kind. */
bool shelf_rotate(const char *kind, int64_t keep, GError **error);
