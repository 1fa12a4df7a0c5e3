/* store.h - The bundles table, which holds each bundle once, under its digest.
 *
 * A table that uses bundles has a column `digest` that REFERENCES bundles, and a trigger that runs
 * release_bundle() after a delete or an update of it. A bundle then goes with its last user. One
 * that never had a user goes after a day. Whoever has a digest has checked the right to read it.
 */
#pragma once

#include "common/bundle/bundle.h"
#include "common/db/db.h"

bool bundle_store(Db *db, const Bundle *bundle, BundleDigest *digest, GError **error);

Bundle *bundle_load(Db *db, const char *digest, GError **error);
GBytes *bundle_load_packed(Db *db, const char *digest, GError **error);

bool bundle_sweep(Db *db, GError **error);
