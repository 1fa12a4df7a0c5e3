#include "common/installation.h"

#include "common/maintenance.h"
#include "common/migrate.h"
#include "common/secret.h"
#include "common/settings.h"

enum { FIRST_WAIT_MS = 10, LONGEST_WAIT_MS = 500 };

Installation installation;

static const char *find_master_key(const char *check)
{
    for (char **key = settings.master_keys; *key; key++) {
        g_autofree char *its_check = secret_key_check(*key);
        if (g_strcmp0(its_check, check) == 0)
            return *key;
    }
    return NULL;
}

bool installation_read(PGconn *pg, Installation *found, GError **error)
{
    g_autoptr(PGresult) rows =
        plain_query(pg, "SELECT id, store_id, key_check FROM installation", DB_NO_ARGS, error);
    if (!rows)
        return false;
    const char *check = row_text(rows, 0, "key_check");
    *found = (Installation){
        .id = id_from(row_text(rows, 0, "id")),
        .store = id_from(row_text(rows, 0, "store_id")),
        .master_key = check ? find_master_key(check) : settings.master_keys[0],
    };
    return true;
}

static bool check_key(const Installation *found, GError **error)
{
    return found->master_key ||
           fail(error, APP_ERROR_INVALID,
                "The master key is not the key of this database's secrets. Put the right one in "
                "master.key or COVEY_MASTER_KEY or, if it is lost for good, run "
                "`covey rotate-key --lost`.");
}

static bool begin(PGconn *pg, size_t *applied, GError **error)
{
    return plain_exec(pg, "BEGIN", DB_NO_ARGS, error) && maintenance_wait(pg, error) &&
           migrate_count(pg, applied, error);
}

static bool prepare_upgrade(PGconn *pg, size_t applied, BeforeMigration before, GError **error)
{
    if (!before)
        return fail(
            error, APP_ERROR_UNAVAILABLE,
            "The database is from an older Covey, and covey-storage has yet to upgrade it.");
    Installation found;
    return installation_read(pg, &found, error) && check_key(&found, error) &&
           maintenance_begin(pg, error) && before(applied, error);
}

static bool claim_key(PGconn *pg, GError **error)
{
    g_autofree char *check = secret_key_check(settings.master_keys[0]);
    return plain_exec(pg, "UPDATE installation SET key_check = $1 WHERE key_check IS NULL",
                      DB_ARGS(check), error);
}

static bool try_to_join(BeforeMigration before_migration, GError **error)
{
    g_autoptr(PGconn) pg = pool_connect(error);
    size_t applied = 0;
    if (!pg || !begin(pg, &applied, error))
        return false;

    bool is_upgrade = applied > 0 && applied < migrate_latest();
    if ((is_upgrade && !prepare_upgrade(pg, applied, before_migration, error)) ||
        !migrate_schema(pg, migrate_latest(), error) || !claim_key(pg, error) ||
        !installation_read(pg, &installation, error) || !check_key(&installation, error) ||
        !plain_exec(pg, "COMMIT", DB_NO_ARGS, error))
        return false;
    if (applied < migrate_latest())
        g_message("migrated the database from %zu to %zu", applied, migrate_latest());
    return maintenance_end(pg, error) && secret_init(installation.master_key, error);
}

bool installation_join(BeforeMigration before_migration, GError **error)
{
    for (gulong wait_ms = FIRST_WAIT_MS;; wait_ms = MIN(wait_ms * 3 / 2, LONGEST_WAIT_MS)) {
        g_autoptr(GError) cause = NULL;
        if (try_to_join(before_migration, &cause))
            return true;
        if (!error_is(cause, APP_ERROR_UNAVAILABLE)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (wait_ms == FIRST_WAIT_MS)
            g_message("waiting: %s", cause->message);
        g_usleep(wait_ms * G_TIME_SPAN_MILLISECOND);
    }
}

/* A process that was frozen or cut off during maintenance finds out here. */
static bool is_unchanged(PGconn *pg, bool *unchanged, GError **error)
{
    g_autofree char *check = secret_key_check(installation.master_key);
    g_autoptr(PGresult) rows =
        plain_query(pg,
                    "SELECT FROM installation WHERE store_id = $1 AND key_check = $2"
                    " AND (SELECT max(number) FROM migrations) = $3",
                    DB_ARGS(installation.store.text, check, DB_INT(migrate_latest())), error);
    *unchanged = PQntuples(rows) > 0;
    return rows != NULL;
}

bool installation_attend(PGconn *pg, GError **error)
{
    bool may_stay = false;
    if (!maintenance_attend(pg, &may_stay, error) ||
        (may_stay && !is_unchanged(pg, &may_stay, error)))
        return false;
    if (!may_stay)
        maintenance_give_way();
    return may_stay ||
           fail(error, APP_ERROR_UNAVAILABLE, "Covey is restarting. Try again shortly.");
}
