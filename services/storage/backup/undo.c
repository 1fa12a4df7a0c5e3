#include "services/storage/backup/undo.h"

#include "common/maintenance.h"
#include "services/storage/backup/sql.h"
#include "services/storage/backup/stores.h"
#include "services/storage/backup/swap.h"

static PGconn *begin(Schemas *schemas, GError **error)
{
    g_autoptr(PGconn) pg = stores_check_host(error) ? pool_connect(error) : NULL;
    if (!pg || !sql_take_turn(pg, true, error) || !plain_exec(pg, "BEGIN", DB_NO_ARGS, error) ||
        !swap_look(pg, schemas, error))
        return NULL;
    if (schemas->displaced.migration == 0)
        return fail_null(error, APP_ERROR_NOT_FOUND, "Nothing is kept from before a restore.");
    return g_steal_pointer(&pg);
}

static bool tell(PGconn *pg, const char *deed, const Schema *schema, GError **error)
{
    g_autofree char *counts = swap_count_rows(pg, schema, error);
    if (counts)
        g_message("This %s: %s, and their files.", deed, counts);
    return counts != NULL;
}

static bool ask_again(void)
{
    g_message("Nothing has been changed. To go ahead, add --yes.");
    return true;
}

static bool commit(PGconn **pg, const char *outcome, GError **error)
{
    if (!plain_exec(*pg, "COMMIT", DB_NO_ARGS, error))
        return false;
    g_clear_pointer(pg, PQfinish);
    g_message("%s", outcome);
    return swap_tidy(error);
}

bool undo_restore(bool confirmed, GError **error)
{
    Schemas schemas;
    g_autoptr(PGconn) pg = begin(&schemas, error);
    if (!pg || !swap_check_alone(pg, &schemas, error))
        return false;
    if (!schemas.displaced.installation.master_key)
        return fail(error, APP_ERROR_CONFLICT,
                    "The earlier data is under a master key that COVEY_MASTER_KEY lacks. Add it.");
    if (!tell(pg, "brings back what the last restore replaced", &schemas.displaced, error) ||
        !tell(pg, "deletes what is there now", &schemas.live, error))
        return false;
    if (!confirmed)
        return ask_again();
    return maintenance_begin(pg, error) && swap_back(pg, &schemas, error) &&
           sql_audit(pg, "backups undo", NULL, error) &&
           commit(&pg, "Undone. If Covey is running, it is back in a few seconds.", error);
}

bool undo_forget(bool confirmed, GError **error)
{
    Schemas schemas;
    g_autoptr(PGconn) pg = begin(&schemas, error);
    if (!pg || !tell(pg, "deletes what the last restore replaced", &schemas.displaced, error))
        return false;
    if (!confirmed)
        return ask_again();
    return swap_drop(pg, &schemas.displaced, error) && commit(&pg, "Deleted.", error);
}
