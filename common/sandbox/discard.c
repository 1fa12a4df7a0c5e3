#include "common/sandbox/discard.h"

#include "common/db/rows.h"
#include "common/sandbox/sandbox.h"
#include "common/settings.h"

void folder_discard(Db *db, const char *id)
{
    db_defer(db, "INSERT INTO discarded_folders VALUES ($1) ON CONFLICT DO NOTHING", DB_ARGS(id),
             NULL);
}

/* By the end of a lease its runs have heard that they are cancelled, and will not make it again. */
bool folder_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT id FROM discarded_folders WHERE created_at < in_ms($1)"
                 " AND NOT " SQL_BACKUP_RUNS " LIMIT 20",
                 DB_ARGS(DB_INT(-settings.lease_ms)), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        const Folder folder = { .id = id_from(row_text(rows, row, "id")) };
        if (!sandbox_remove_folder(&folder, NULL, error) ||
            !db_exec(db, "DELETE FROM discarded_folders WHERE id = $1", DB_ARGS(folder.id.text),
                     error))
            return false;
    }
    return rows != NULL;
}
