#include "common/bundle/store.h"

#include "common/spare_disk.h"

bool bundle_store(Db *db, const Bundle *bundle, BundleDigest *digest, GError **error)
{
    g_autoptr(GBytes) packed = bundle_pack(bundle);
    *digest = bundle_digest(packed);
    return spare_disk_check(error) &&
           db_exec(db,
                   "INSERT INTO bundles (digest, content) VALUES ($1, $2)"
                   " ON CONFLICT (digest) DO UPDATE SET loose_since = now()",
                   (DbArgs){ DB_VALUES(digest->text), .blob = packed }, error);
}

static void clear_rows(void *rows)
{
    PQclear(rows);
}

GBytes *bundle_load_packed(Db *db, const char *digest, GError **error)
{
    PGresult *rows =
        db_query_one(db, "SELECT content FROM bundles WHERE digest = $1",
                     (DbArgs){ DB_VALUES(digest), .raw_results = true }, "set of files", error);
    if (!rows)
        return NULL;
    return g_bytes_new_with_free_func(PQgetvalue(rows, 0, 0), (size_t)PQgetlength(rows, 0, 0),
                                      clear_rows, rows);
}

Bundle *bundle_load(Db *db, const char *digest, GError **error)
{
    g_autoptr(GBytes) packed = bundle_load_packed(db, digest, error);
    return packed ? bundle_unpack(packed, error) : NULL;
}

bool bundle_sweep(Db *db, GError **error)
{
    return db_exec(db,
                   "SELECT drop_unused_bundle(digest) FROM bundles"
                   " WHERE loose_since < now() - interval '1 day' FOR UPDATE SKIP LOCKED",
                   DB_NO_ARGS, error);
}
