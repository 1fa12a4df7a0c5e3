/* shelf.h - The archives in COVEY_BACKUPS. A file that
 * is not named as Covey names them is left alone. */
#pragma once

#include "common/json.h"
#include "services/storage/backup/output.h"

#define SHELF_MANUAL "manual"
#define SHELF_SCHEDULED "scheduled"
#define SHELF_UPGRADE "upgrade"

/* [{id, name, kind, bytes, encrypted, created_at}], the newest first. */
json_t *shelf_list(GError **error);

/* kind may end in a number, as "upgrade-15". Begins an archive, and clears away what killed ones
 * have left. Call it only in one's turn. */
Output *shelf_open(const char *kind, GError **error);

/* name must be from the list. */
bool shelf_delete(const char *name, GError **error);

/* Deletes all but the newest few of one kind, or of one kind and number. */
bool shelf_rotate(const char *kind, int64_t keep, GError **error);
