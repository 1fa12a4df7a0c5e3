/* stores.h - The stores under COVEY_SANDBOX_FOLDERS, as backups and restores see them.
 *
 * A restore makes a new store and may retire an old one, but only its commit says which. So it
 * first marks both as spare, and whoever tidies up next deletes the marked ones that the database
 * does not name. A store without a mark is never deleted: it may be all that is left of a lost
 * database.
 */
#pragma once

#include "common/error.h"
#include "common/id.h"

/* Fails unless this host is one that keeps files. */
bool stores_check_host(GError **error);

bool stores_has(const Id *store);

/* These two return a descriptor, or -1. The new one is empty, and marked. */
int stores_open(const Id *store, GError **error);
int stores_create(const Id *store, GError **error);

/* Does nothing if the store is not here. */
bool stores_mark_spare(const Id *store, GError **error);

/* Either id may be empty. Call it only in one's turn. */
bool stores_tidy(const Id *live, const Id *displaced, GError **error);
