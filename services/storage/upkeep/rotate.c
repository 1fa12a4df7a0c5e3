/* The new key is saved beside the old one before the database changes, and a service uses whichever
 * key the database names. So this can be interrupted at any point. */
#include "services/storage/upkeep/rotate.h"

#include "common/installation.h"
#include "common/maintenance.h"
#include "common/migrate.h"
#include "common/secret.h"
#include "common/settings.h"
#include "services/storage/backup/sql.h"
#include "services/storage/upkeep/sealed.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean is_lost;

const GOptionEntry rotate_options[] = {
    { "lost", .arg = G_OPTION_ARG_NONE, .arg_data = &is_lost,
      .description = "The old key is gone for good: go on without what it protects" },
    { 0 },
};

static bool save_key(const char *key, GError **error)
{
    const char *path = settings_file_of("COVEY_MASTER_KEY");
    if (!path)
        return fail(error, APP_ERROR_INVALID,
                    "The key comes from COVEY_MASTER_KEY, which Covey cannot change. Put a new key "
                    "and a comma before the old one, start Covey with that, and run this again. "
                    "`openssl rand -hex 32` makes a key.");

    g_autofree char *older = g_strjoinv("\n", settings.master_keys);
    g_autofree char *keys = g_strdup_printf("%s\n%s\n", key, older);
    struct stat was;
    if (stat(path, &was) < 0)
        return fail(error, APP_ERROR_INVALID, "Cannot read %s: %s.", path, g_strerror(errno));
    if (!g_file_set_contents_full(path, keys, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  (int)(was.st_mode & ACCESSPERMS), error))
        return false;
    if (geteuid() == 0 && chown(path, was.st_uid, was.st_gid) < 0)
        return fail(error, APP_ERROR_INVALID, "Cannot give %s back to its owner: %s.", path,
                    g_strerror(errno));
    g_message("The new key is the first line of %s. The others open older backups.", path);
    return true;
}

/* A first key that is not in use was put there for this. Caller frees. */
static char *choose_key(const char *current, GError **error)
{
    if (current != settings.master_keys[0])
        return g_strdup(settings.master_keys[0]);
    g_autofree char *key = secret_new_key();
    return save_key(key, error) ? g_steal_pointer(&key) : NULL;
}

static bool read_installation(PGconn *pg, Installation *found, GError **error)
{
    size_t applied = 0;
    if (!migrate_count(pg, &applied, error))
        return false;
    if (applied < migrate_latest() && (applied == 0 || !is_lost))
        return fail(error, APP_ERROR_INVALID, "Start this version of Covey once first.");
    if (!installation_read(pg, found, error))
        return false;
    if (!found->master_key && !is_lost)
        return fail(
            error, APP_ERROR_INVALID,
            "COVEY_MASTER_KEY lacks the key that is in use. Add it after the new one or, if "
            "it is gone for good, use --lost.");
    return true;
}

static bool rekey(PGconn *pg, Rekeying *rekeying, GError **error)
{
    Installation found = { 0 };
    if (!maintenance_begin(pg, error) || !plain_exec(pg, "BEGIN", DB_NO_ARGS, error) ||
        !read_installation(pg, &found, error))
        return false;
    rekeying->from = found.master_key;
    return sealed_rekey(pg, rekeying, error) && sql_audit(pg, "master-key rotate", NULL, error) &&
           plain_exec(pg, "COMMIT", DB_NO_ARGS, error);
}

bool rotate_key(char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(PGconn) pg = pool_connect(error);
    Installation found = { 0 };
    if (!pg || !read_installation(pg, &found, error))
        return false;
    g_autofree char *key = choose_key(found.master_key, error);
    Rekeying rekeying = { .to = key };
    if (!key || !rekey(pg, &rekeying, error))
        return false;

    g_print("The master key is changed. Secrets encrypted again: %d.\n", rekeying.n_resealed);
    if (rekeying.n_unreadable > 0)
        g_print("Secrets that could not be read, and must be entered again: %d.\n",
                rekeying.n_unreadable);
    return true;
}
