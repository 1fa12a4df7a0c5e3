/* listing.h - The shelf as any host sees it.
 *
 * A host that does not have it reads a copy of its list from the backup_schedule table, and leaves
 * there what is to be deleted.
 */
#pragma once

#include "common/db/rows.h"

bool listing_is_local(void);

/* As shelf_list(). */
json_t *listing_get(Db *db, GError **error);
json_t *listing_find(Db *db, const char *id, GError **error);
bool listing_delete(Db *db, const char *id, GError **error);

/* On the host that has the shelf: deletes what others have asked it to, and renews their copy. */
bool listing_publish(Db *db, GError **error);
