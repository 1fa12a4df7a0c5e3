#include "services/storage/upkeep/store.h"

#include "common/installation.h"
#include "common/settings.h"

#include <errno.h>
#include <sys/stat.h>

static bool make_if_first(Db *db, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "UPDATE installation SET store_made = true WHERE NOT store_made RETURNING store_id",
        DB_NO_ARGS, error);
    if (!rows || PQntuples(rows) == 0)
        return rows != NULL;

    g_autofree char *path =
        g_build_filename(settings.sandbox_folders, installation.store.text, NULL);
    return g_mkdir_with_parents(path, S_IRWXU) == 0 ||
           fail(error, APP_ERROR_INVALID, "Cannot make a folder in COVEY_SANDBOX_FOLDERS: %s.",
                g_strerror(errno));
}

bool store_prepare(GError **error)
{
    g_autoptr(Db) db = db_new();
    return !settings.sandbox_folders || settings.sandbox_url ||
           db_transact(db, make_if_first, NULL, error);
}
