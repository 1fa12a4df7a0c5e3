#include "services/storage/backup/schedule.h"

#include "common/installation.h"
#include "common/notification.h"
#include "common/settings.h"
#include "services/storage/backup/backup.h"
#include "services/storage/backup/listing.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/passphrase.h"
#include "services/storage/backup/shelf.h"
#include "services/storage/backup/sql.h"
#include "services/storage/backup/stores.h"

#include <sys/resource.h>

enum { LOOK_MS = 30000, UPGRADES_KEPT = 3, NICENESS = 10 };

static Cancel stopping;
static bool is_woken; /* under stopping.lock */
static GThread *thread;

/* No older archive is deleted to make room: it may be the last good one. Returns its summary. */
static json_t *shelve(PGconn *pg, const char *kind, const char *obstacle, GError **error)
{
    Backup backup = { settings.backup_passphrase, true, obstacle, { .cancel = &stopping } };
    g_autoptr(Output) output = shelf_open(kind, error);
    json_auto_t *summary = output ? backup_write(pg, &backup, output->fd, error) : NULL;
    if (!summary || !output_commit(output, error))
        return NULL;
    g_message("saved the backup %s", output->name);
    manifest_tell(summary);
    manifest_tell_missing(summary);
    return g_steal_pointer(&summary);
}

bool backup_before_migration(size_t applied, GError **error)
{
    if (!stores_check_host(NULL))
        return fail(error, APP_ERROR_UNAVAILABLE,
                    "The host that has the files has yet to back the database up and upgrade it.");
    g_message("taking a backup before upgrading the database from migration %zu", applied);
    g_autoptr(PGconn) pg = pool_connect(error);
    /* A migration that fails is tried at each start, and must not push earlier upgrades' out. */
    g_autofree char *kind = g_strdup_printf(SHELF_UPGRADE "-%zu", applied);
    json_auto_t *summary =
        pg && sql_take_turn(pg, false, error)
            ? shelve(pg, kind, "It was made before an upgrade, which does not touch them.", error)
            : NULL;
    if (summary)
        return shelf_rotate(kind, 1, error) && shelf_rotate(SHELF_UPGRADE, UPGRADES_KEPT, error);
    g_prefix_error(error, "The database is not upgraded until it has been backed up. ");
    return false;
}

static bool tell_admins(Db *db, const char *problem, GError **error)
{
    g_autofree char *text = g_strconcat("A backup failed. ", problem, NULL);
    g_autoptr(PGresult) admins = db_query(
        db, "SELECT id FROM users WHERE role = 'admin' AND status = 'active'", DB_NO_ARGS, error);
    for (int row = 0; row < PQntuples(admins); row++)
        if (!notification_add(db, row_text(admins, row, "id"), text, "/team/backups", error))
            return false;
    return admins != NULL;
}

/* Admins hear of the first failure in a row, and then once a day. */
static bool record_failure(Db *db, void *problem, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE backup_schedule SET problem = $1, told_at = CASE WHEN problem IS NULL"
                 " OR told_at < now() - interval '1 day' THEN now() ELSE told_at END"
                 " RETURNING told_at = now() AS is_news",
                 DB_ARGS(problem), error);
    return rows && (!row_bool(rows, 0, "is_news") || tell_admins(db, problem, error));
}

/* The time of the next try is set first, so that a backup that kills its process is not tried again
 * at every start. One that is only called off is still owed. */
static bool take(Db *db, PGconn *pg, const PGresult *due, GError **error)
{
    const char *asked = row_text(due, 0, "asked");
    bool is_asked = row_bool(due, 0, "asked");
    if (!db_exec(db,
                 "UPDATE backup_schedule SET asked = asked AND NOT $1,"
                 " retry_at = CASE WHEN $1 THEN retry_at ELSE now() + interval '1 h' END",
                 DB_ARGS(asked), error))
        return false;

    g_autoptr(GError) cause = NULL;
    json_auto_t *summary = shelve(pg, is_asked ? SHELF_MANUAL : SHELF_SCHEDULED, NULL, &cause);
    /* One that lacks a backend counts as taken, but displaces none that may have its files. */
    g_autoptr(GError) gap = NULL;
    if (summary && (!manifest_check_whole(summary, &gap) || is_asked ||
                    shelf_rotate(SHELF_SCHEDULED, row_int(due, 0, "keep"), &cause)))
        return listing_publish(db, error) &&
               db_exec(db,
                       "UPDATE backup_schedule SET problem = CASE WHEN $3 THEN problem END,"
                       " retry_at = NULL, last_at = CASE WHEN $1 THEN last_at ELSE $2 END",
                       DB_ARGS(asked, row_text(due, 0, "now"), DB_BOOL(gap != NULL)), error) &&
               (!gap || db_transact(db, record_failure, gap->message, error));
    if (error_is(cause, APP_ERROR_CANCELLED))
        return db_exec(db, "UPDATE backup_schedule SET asked = asked OR $1, retry_at = NULL",
                       DB_ARGS(asked), error);
    g_warning("a backup failed: %s", cause->message);
    return db_transact(db, record_failure, cause->message, error);
}

/* A copy that should have the files, and has not, leaves the work to one that has. If there is no
 * such copy, it tries in the end, so that admins hear of it. */
static PGresult *find_due(Db *db, GError **error)
{
    bool has_files = stores_has(&installation.store);
    return db_query(db,
                    "SELECT asked, keep, now()::text AS now FROM backup_schedule"
                    " WHERE asked AND $1 OR " SQL_NEXT_BACKUP " <= in_ms($2)",
                    DB_ARGS(DB_BOOL(has_files), DB_INT(has_files ? 0 : -10 * LOOK_MS)), error);
}

/* It looks again in its turn, since another copy may just have taken that backup. */
static bool take_if_due(Db *db, GError **error)
{
    g_autoptr(PGresult) seen = find_due(db, error);
    if (PQntuples(seen) == 0)
        return seen != NULL;
    g_autoptr(PGconn) pg = pool_connect(error);
    if (!pg || !sql_take_turn(pg, false, NULL))
        return pg != NULL;
    g_autoptr(PGresult) due = find_due(db, error);
    return PQntuples(due) == 0 ? due != NULL : take(db, pg, due, error);
}

/* False once it is to stop. */
static bool wait_to_look(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stopping.lock);
    int64_t until = time_after_ms(LOOK_MS);
    while (!is_woken && !stopping.triggered &&
           g_cond_wait_until(&stopping.changed, &stopping.lock, until))
        continue;
    is_woken = false;
    return !stopping.triggered;
}

static void *keep_schedule(void *data G_GNUC_UNUSED)
{
    setpriority(PRIO_PROCESS, 0, NICENESS); /* on Linux, of this thread alone */
    g_autoptr(Db) db = db_new();
    do {
        g_autoptr(GError) error = NULL;
        if (!take_if_due(db, &error) || !listing_publish(db, &error))
            g_warning("cannot keep the schedule of backups: %s", error->message);
    } while (wait_to_look());
    return NULL;
}

bool backup_schedule_start(GError **error)
{
    if (settings.backup_passphrase && !passphrase_check(settings.backup_passphrase, error)) {
        g_prefix_error(error, "COVEY_BACKUP_PASSPHRASE: ");
        return false;
    }
    if (stores_check_host(NULL))
        thread = g_thread_new("backups", keep_schedule, NULL);
    return true;
}

void backup_schedule_stop(void)
{
    cancel_trigger(&stopping);
    if (thread)
        g_thread_join(thread);
}

void backup_schedule_wake(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stopping.lock);
    is_woken = true;
    g_cond_broadcast(&stopping.changed);
}
