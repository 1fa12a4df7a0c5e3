/* A restore loads its rows and swaps them in within one transaction, and its files go into a new
 * store that only that transaction names. Until the commit, the live data is only read. */
#include "services/storage/backup/restore.h"

#include "common/backend/link.h"
#include "common/maintenance.h"
#include "common/migrate.h"
#include "common/settings.h"
#include "services/storage/backup/afar.h"
#include "services/storage/backup/credentials.h"
#include "services/storage/backup/disk.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/settle.h"
#include "services/storage/backup/sql.h"
#include "services/storage/backup/stores.h"
#include "services/storage/backup/swap.h"
#include "services/storage/backup/tables.h"
#include "services/storage/backup/tree.h"
#include "services/storage/upkeep/sealed.h"

#define STILL_KEPT                                                                                 \
    "What the last restore replaced is still kept. First bring it back with "                      \
    "`covey restore --undo --yes`, or delete it with `covey restore --forget --yes`."

typedef struct {
    Progress progress;
    Unpacker *unpacker;
    json_t *manifest;
    PGconn *pg;
    Schemas schemas;
    Id store;
    bool had_retention;
    GString *missing; /* credentials, a line each */
    char *locked_out; /* an admin's address, if none can log in */
} Restore;

static void restore_clear(Restore *restore)
{
    g_clear_pointer(&restore->unpacker, unpacker_free);
    json_decref(restore->manifest);
    PQfinish(restore->pg);
    g_string_free(restore->missing, true);
    g_free(restore->locked_out);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Restore, restore_clear)

static Restore restore_new(void)
{
    return (Restore){ .progress = { .shown = true }, .missing = g_string_new(NULL) };
}

static const char *archive_key(const Restore *restore)
{
    return json_get_text(restore->manifest, "master_key");
}

static bool read_manifest(Restore *restore, EnvelopeReader *envelope, GError **error)
{
    restore->unpacker = unpacker_new(envelope, &restore->progress, error);
    restore->manifest = restore->unpacker ? manifest_read(restore->unpacker, error) : NULL;
    if (!restore->manifest)
        return false;
    if (!archive_key(restore) == envelope_is_encrypted(envelope))
        return fail(
            error, APP_ERROR_INVALID,
            "The archive has been altered: Covey puts a master key into all encrypted ones, and no others.");
    g_message("This backup was made at %s by Covey %s. It is %s.",
              json_get_text(restore->manifest, "created_at"),
              json_get_text(restore->manifest, "covey"),
              archive_key(restore) ? "encrypted, and holds the master key and all secrets"
                                   : "not encrypted, and holds no key and no secret");
    return true;
}

static bool read_to_end(Restore *restore, GError **error)
{
    json_auto_t *summary = manifest_read_summary(restore->unpacker, error);
    if (!summary)
        return false;
    progress_stage(&restore->progress, NULL);
    g_message("Its checksums are right.");
    manifest_tell(summary);
    manifest_tell_missing(summary);
    if (json_get_int(summary, "elsewhere") > 0)
        g_message("A restore leaves the files on backends as they are. To bring those of one back "
                  "afterwards, run `covey restore FILE --backend NAME --yes`.");
    return true;
}

static bool look(Restore *restore, GError **error)
{
    return plain_exec(restore->pg, "BEGIN", DB_NO_ARGS, error) &&
           swap_look(restore->pg, &restore->schemas, error) &&
           swap_check_alone(restore->pg, &restore->schemas, error);
}

bool restore_preview(EnvelopeReader *envelope, GError **error)
{
    g_auto(Restore) restore = restore_new();
    if (!read_manifest(&restore, envelope, error))
        return false;
    progress_stage(&restore.progress, "Verifying");
    if (!read_to_end(&restore, error))
        return false;

    restore.pg = pool_connect(error);
    g_autofree char *live = restore.pg && look(&restore, error)
                                ? swap_count_rows(restore.pg, &restore.schemas.live, error)
                                : NULL;
    if (!live)
        return false;
    g_message("It would replace %s.", live);
    if (restore.schemas.displaced.migration > 0)
        g_message(STILL_KEPT);
    g_message("Nothing has been changed. To restore it, add --yes.");
    return true;
}

/* The empty schema is committed first: PostgreSQL refuses a value that the same transaction has
 * added to an enum. */
static bool stage_database(Restore *restore, GError **error)
{
    PGconn *pg = restore->pg;
    const char *staged = restore->schemas.staged;
    progress_stage(&restore->progress, "Staging the database");
    return plain_exec(pg, "BEGIN", DB_NO_ARGS, error) &&
           swap_make_staged(pg, &restore->schemas, error) && sql_use_schema(pg, staged, error) &&
           migrate_schema(pg, (size_t)json_get_int(restore->manifest, "migration"), error) &&
           plain_exec(pg, "COMMIT AND CHAIN", DB_NO_ARGS, error) &&
           sql_use_schema(pg, staged, error) &&
           tables_load(pg, json_object_get(restore->manifest, "database"), restore->unpacker,
                       error) &&
           migrate_schema(pg, migrate_latest(), error);
}

static bool stage_files(Restore *restore, GError **error)
{
    progress_stage(&restore->progress, "Staging files");
    restore->store = id_new();
    g_auto(Descriptor) store = stores_create(&restore->store, error);
    return store >= 0 && tree_load(restore->unpacker, store, error) &&
           (syncfs(store) == 0 || disk_fail(error, "Cannot save the restored files"));
}

/* Damage may show first as a row that PostgreSQL refuses. The envelope knows better. */
static bool stage(Restore *restore, EnvelopeReader *envelope, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (stage_database(restore, &cause) && stage_files(restore, &cause) &&
        read_to_end(restore, &cause))
        return true;

    const void *bytes = NULL;
    ssize_t length = 0;
    while (!error_is(cause, APP_ERROR_MALFORMED) &&
           (length = envelope_read(envelope, &bytes, error)) > 0)
        continue;
    if (length == 0)
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool find_locked_out(Restore *restore, GError **error)
{
    g_autoptr(PGresult) rows = plain_query(
        restore->pg,
        "SELECT email, password_hash IS NOT NULL AND NOT EXISTS (SELECT FROM second_factors"
        "  WHERE owner_id = users.id AND sealed_secret = '') AS can_log_in FROM users"
        " WHERE role = 'admin' AND deactivated_at IS NULL ORDER BY 2 DESC, created_at LIMIT 1",
        DB_NO_ARGS, error);
    if (PQntuples(rows) > 0 && !row_bool(rows, 0, "can_log_in"))
        restore->locked_out = g_strdup(row_text(rows, 0, "email"));
    return rows != NULL;
}

/* The installation keeps its own master key, so no key file has to change with the commit. */
static bool fit_secrets(Restore *restore, GError **error)
{
    const Schema *live = &restore->schemas.live;
    const char *live_key = live->installation.master_key;
    Rekeying rekeying = { .from = archive_key(restore), .to = live_key ?: settings.master_keys[0] };
    if (!sealed_rekey(restore->pg, &rekeying, error))
        return false;
    if (rekeying.from)
        return true;

    bool can_keep = live_key && live->migration == (int64_t)migrate_latest();
    return (!can_keep || credentials_keep(restore->pg, live->name, error)) &&
           credentials_list_missing(restore->pg, restore->missing, error) &&
           find_locked_out(restore, error);
}

/* The live schema is looked at again, as it stands once nobody else can change it. */
static bool swap(Restore *restore, GError **error)
{
    PGconn *pg = restore->pg;
    Schemas *schemas = &restore->schemas;
    return settle(pg, &restore->store, json_get_text(restore->manifest, "created_at"), error) &&
           settle_retention(pg, &restore->had_retention, error) &&
           sql_use_schema(pg, schemas->live.name, error) && maintenance_begin(pg, error) &&
           swap_look(pg, schemas, error) && sql_use_schema(pg, schemas->staged, error) &&
           fit_secrets(restore, error) && swap_in_staged(pg, schemas, error);
}

static void print_reset_link(const char *email)
{
    const char *argv[] = { "/proc/self/exe", "reset-link", "--", email, NULL };
    g_message("No admin has a password now. With this link, %s sets one:", email);
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL,
                      NULL, &status, NULL) ||
        status != 0)
        g_message("No link could be made. Start Covey, and run `covey reset-link %s`.", email);
}

static void report(const Restore *restore)
{
    g_message(
        "Restored. If Covey is running, it is back in a few seconds. Everyone must log in again.");
    if (restore->had_retention)
        g_message(
            "The retention rules are now off, so that nothing restored is removed. Set them again under Team > Retention.");
    if (restore->schemas.live.migration > 0)
        g_message("What it replaced is kept: `covey restore --undo --yes` brings it back, and "
                  "`covey restore --forget --yes` deletes it.");
    if (restore->missing->len > 0)
        g_message("These were not in the backup, and must be set again:\n%.*s",
                  (int)restore->missing->len - 1, restore->missing->str);
    if (restore->locked_out)
        print_reset_link(restore->locked_out);
}

bool restore_apply(EnvelopeReader *envelope, GError **error)
{
    g_auto(Restore) restore = restore_new();
    if (!stores_check_host(error) || !read_manifest(&restore, envelope, error) || !swap_tidy(error))
        return false;

    restore.pg = pool_connect(error);
    bool is_ready =
        restore.pg && sql_take_turn(restore.pg, true, error) && look(&restore, error) &&
        (restore.schemas.displaced.migration == 0 || fail(error, APP_ERROR_CONFLICT, STILL_KEPT)) &&
        plain_exec(restore.pg, "COMMIT", DB_NO_ARGS, error) && stage(&restore, envelope, error) &&
        swap(&restore, error);
    bool restored = is_ready && plain_exec(restore.pg, "COMMIT", DB_NO_ARGS, error);
    g_clear_pointer(&restore.pg, PQfinish);
    if (!is_ready)
        g_message("The restore has failed, and nothing has been changed.");

    g_autoptr(GError) untidy = NULL;
    if (!swap_tidy(&untidy))
        g_message("Some spare files are left for the next restore to delete. %s", untidy->message);
    if (restored)
        report(&restore);
    return restored;
}

bool restore_backend(EnvelopeReader *envelope, const char *backend, GError **error)
{
    g_auto(Restore) restore = restore_new();
    if (!read_manifest(&restore, envelope, error))
        return false;
    restore.pg = pool_connect(error);
    return restore.pg && sql_take_turn(restore.pg, true, error) && link_visit(restore.pg, error) &&
           afar_load(restore.pg, restore.unpacker, backend, error) &&
           sql_audit(restore.pg, "backups restore", json_get_text(restore.manifest, "created_at"),
                     error);
}
