#include "services/storage/backup/backup.h"

#include "common/descriptor.h"
#include "common/installation.h"
#include "common/migrate.h"
#include "common/version.h"
#include "services/storage/backup/afar.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/passphrase.h"
#include "services/storage/backup/stores.h"
#include "services/storage/backup/tables.h"
#include "services/storage/backup/tree.h"

typedef struct {
    size_t migration;
    Installation installation;
    Descriptor store;  /* -1 if none has been made yet */
    json_t *elsewhere; /* the projects on backends */
} Snapshot;

static void snapshot_clear(Snapshot *snapshot)
{
    descriptor_clear(&snapshot->store);
    json_decref(snapshot->elsewhere);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

static bool take_snapshot(PGconn *pg, Snapshot *snapshot, GError **error)
{
    if (!plain_exec(pg, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", DB_NO_ARGS, error) ||
        !migrate_count(pg, &snapshot->migration, error))
        return false;
    if (snapshot->migration == 0)
        return fail(error, APP_ERROR_CONFLICT, "There is nothing to back up: Covey has never run.");
    snapshot->elsewhere = afar_list(pg, error);
    if (!snapshot->elsewhere)
        return false;

    g_autoptr(PGresult) made =
        plain_query(pg, "SELECT FROM installation WHERE store_made", DB_NO_ARGS, error);
    if (!made || !installation_read(pg, &snapshot->installation, error))
        return false;
    if (PQntuples(made) == 0)
        return true;
    snapshot->store = stores_open(&snapshot->installation.store, error);
    return snapshot->store >= 0;
}

static bool add_json(Packer *packer, const char *name, const json_t *value, GError **error)
{
    g_autofree char *text = json_format(value);
    return packer_add(packer, name, text, strlen(text), error);
}

/* master_key is NULL for an archive without secrets. Ends the snapshot. */
static bool save_database(PGconn *pg, Packer *packer, size_t migration, const char *master_key,
                          json_t *rows, GError **error)
{
    json_auto_t *database = tables_describe(pg, master_key != NULL, error);
    if (!database)
        return false;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *created_at = g_date_time_format(now, "%FT%TZ");
    json_auto_t *manifest =
        json_pack("{s:i, s:s, s:s, s:i, s:s*, s:O}", "format", MANIFEST_FORMAT, "covey",
                  COVEY_VERSION, "created_at", created_at, "migration", (int)migration,
                  "master_key", master_key, "database", database);
    return add_json(packer, MANIFEST_NAME, manifest, error) &&
           tables_save(pg, database, master_key != NULL, packer, rows, error) &&
           plain_exec(pg, "COMMIT", DB_NO_ARGS, error);
}

static Packer *begin_archive(Backup *backup, const char *master_key, int fd, GError **error)
{
    if (backup->passphrase && !passphrase_check(backup->passphrase, error))
        return NULL;
    g_autofree char *from_key = master_key ? passphrase_from_key(master_key) : NULL;
    return packer_new(fd, backup->passphrase ?: from_key, &backup->progress, error);
}

/* Files come second, so that none is older than what the chats say of it. */
json_t *backup_write(PGconn *pg, Backup *backup, int fd, GError **error)
{
    g_auto(Snapshot) snapshot = { .store = -1 };
    if (!take_snapshot(pg, &snapshot, error))
        return NULL;
    bool with_secrets = backup->passphrase || backup->under_master_key;
    const char *master_key = with_secrets ? snapshot.installation.master_key : NULL;
    if (with_secrets && !master_key)
        return fail_null(error, APP_ERROR_INVALID,
                         "COVEY_MASTER_KEY is not the key of this database's secrets.");

    g_autoptr(Packer) packer = begin_archive(backup, master_key, fd, error);
    json_auto_t *rows = json_object();
    progress_stage(&backup->progress, "Saving the database");
    if (!packer || !save_database(pg, packer, snapshot.migration, master_key, rows, error))
        return NULL;

    TreeCounts counts = { 0 };
    progress_stage(&backup->progress, "Saving files");
    if (snapshot.store >= 0 && !tree_save(packer, snapshot.store, &counts, error))
        return NULL;
    json_auto_t *missing = json_object();
    const AfarSaving afar = { packer, backup->progress.cancel, &counts, backup->obstacle, missing };
    if (!afar_save(&afar, snapshot.elsewhere, error))
        return NULL;
    progress_stage(&backup->progress, NULL);

    json_auto_t *summary =
        json_pack("{s:O, s:I, s:I, s:I, s:I, s:I, s:O}", "rows", rows, "files",
                  (json_int_t)counts.files, "bytes", (json_int_t)counts.bytes, "unsettled",
                  (json_int_t)counts.unsettled, "left_out", (json_int_t)counts.left_out,
                  "elsewhere", (json_int_t)json_array_size(snapshot.elsewhere), "missing", missing);
    return add_json(packer, SUMMARY_NAME, summary, error) && packer_finish(packer, error)
               ? g_steal_pointer(&summary)
               : NULL;
}
