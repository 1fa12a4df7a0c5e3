/* package.h - An extension's files: a bundle that has a manifest at its top. */
#pragma once

#include "common/api/request.h"
#include "common/bundle/bundle.h"

/* Checks the request's upload and stores it, running none of it. Returns its manifest. */
json_t *package_take(const Request *request, BundleDigest *digest, GError **error);

/* The manifest of a stored package, after the same checks. */
json_t *package_manifest(Db *db, const char *digest, GError **error);

/* One of its files, as text. Caller frees. */
char *package_text(Db *db, const char *digest, const char *path, GError **error);

/* Needs a transaction. Makes the extension's skills those of its server's bundle, or none if that
 * is turned off. */
bool package_place_skills(Db *db, const json_t *server, GError **error);
