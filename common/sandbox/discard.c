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
#define FROM_DUE " FROM discarded_folders WHERE created_at < in_ms($1) AND NOT " SQL_BACKUP_RUNS

static int is_sweeping_afar; /* atomic */

static bool sweep_backend(Db *db, int backend, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT id" FROM_DUE " AND backend_of(id) = $2 LIMIT 20",
                 DB_ARGS(DB_INT(-settings.lease_ms), DB_INT(backend)), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        const Folder folder = { .id = id_from(row_text(rows, row, "id")) };
        if (!sandbox_remove_folder(&folder, NULL, error) ||
            !db_exec(db, "DELETE FROM discarded_folders WHERE id = $1", DB_ARGS(folder.id.text),
                     error))
            return false;
    }
    return rows != NULL;
}

/* On a thread of its own, or a silent host would hold up the recovery of runs. What cannot be
 * removed is tried again, and after an hour the health page tells of it. */
static void *sweep_afar(void *data)
{
    g_autoptr(PGresult) backends = data;
    g_autoptr(Db) db = db_new();
    for (int row = 0; row < PQntuples(backends); row++)
        if (row_int(backends, row, "number") != BACKEND_BUILT_IN)
            sweep_backend(db, (int)row_int(backends, row, "number"), NULL);
    g_atomic_int_set(&is_sweeping_afar, false);
    return NULL;
}

bool folder_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) backends =
        db_query(db, "SELECT DISTINCT backend_of(id) AS number" FROM_DUE " ORDER BY 1",
                 DB_ARGS(DB_INT(-settings.lease_ms)), error);
    if (PQntuples(backends) == 0)
        return backends != NULL;

    bool any_here = row_int(backends, 0, "number") == BACKEND_BUILT_IN;
    bool any_afar = row_int(backends, PQntuples(backends) - 1, "number") != BACKEND_BUILT_IN;
    if (any_afar && g_atomic_int_compare_and_exchange(&is_sweeping_afar, false, true))
        g_thread_unref(g_thread_new("discards", sweep_afar, g_steal_pointer(&backends)));
    return !any_here || sweep_backend(db, BACKEND_BUILT_IN, error);
}
