#include "services/storage/health/survey.h"

#include "common/copy.h"
#include "common/installation.h"
#include "common/queues.h"
#include "common/sandbox/sandbox.h"
#include "common/settings.h"
#include "services/storage/backup/listing.h"
#include "services/storage/backup/stores.h"

#include <sys/statvfs.h>

const char *const service_names[N_SERVICES] = { "storage", "chat", "scheduler", "connectors",
                                                "missions" };

static bool is_report(const json_t *copy)
{
    return json_get_text(copy, "id") && json_get_text(copy, "service") &&
           json_get_text(copy, "host") && json_get_text(copy, "version");
}

static void add_in_order(json_t *copies, json_t *copy)
{
    if (!is_report(copy))
        return;
    size_t place = json_array_size(copies);
    while (place > 0 && strcmp(json_get_text(json_array_get(copies, place - 1), "id"),
                               json_get_text(copy, "id")) > 0)
        place--;
    json_array_insert(copies, place, copy);
}

static void find_copies(Survey *survey)
{
    survey->asked_ms = survey_now_ms();
    json_auto_t *heard = copy_call_roll(&survey->n_silent, &survey->redis_error);
    json_auto_t *sandbox = sandbox_report();
    survey->heard_ms = survey_now_ms();

    survey->copies = json_array();
    for (size_t i = 0; i < json_array_size(heard); i++)
        add_in_order(survey->copies, json_array_get(heard, i));
    add_in_order(survey->copies, sandbox);
}

static Disk measure_disk(const char *name, const char *folder)
{
    Disk disk = { name, -1, -1, -1 };
    struct statvfs system;
    if (folder && statvfs(folder, &system) == 0) {
        disk.free_bytes = (int64_t)(system.f_bavail * system.f_frsize);
        disk.size_bytes = (int64_t)(system.f_blocks * system.f_frsize);
    }
    return disk;
}

static void find_backups(Survey *survey)
{
    Disk *disk = &survey->disks[DISK_BACKUPS];
    json_auto_t *archives = listing_get(survey->db, NULL);
    *disk = measure_disk("backups", archives && listing_is_local() ? settings.backups : NULL);
    disk->used_bytes = survey->backup_seconds = archives ? 0 : -1;
    for (size_t i = 0; i < json_array_size(archives); i++)
        disk->used_bytes += json_get_int(json_array_get(archives, i), "bytes");

    const char *newest = json_get_text(json_array_get(archives, 0), "created_at");
    g_autoptr(GDateTime) made = newest ? g_date_time_new_from_iso8601(newest, NULL) : NULL;
    if (made)
        survey->backup_seconds = g_date_time_to_unix(made);
}

/* Adding up people's files would take a walk through all of them, so only their disk is measured.
 */
bool survey_take(Survey *survey, Db *db, GError **error)
{
    survey->db = db;
    survey->queues = queues_count(db, error);
    g_autoptr(PGresult) size =
        survey->queues ? db_query(db, "SELECT pg_database_size(current_database()) AS bytes",
                                  DB_NO_ARGS, error)
                       : NULL;
    if (!size)
        return false;

    survey->disks[DISK_DATABASE] = (Disk){ "database", row_int(size, 0, "bytes"), -1, -1 };
    survey->has_store = stores_has(&installation.store);
    survey->disks[DISK_FILES] =
        measure_disk("files", survey->has_store ? settings.sandbox_folders : NULL);
    find_backups(survey);
    find_copies(survey);
    return true;
}

void survey_clear(Survey *survey)
{
    json_decref(survey->copies);
    json_decref(survey->queues);
    g_clear_error(&survey->redis_error);
}

int64_t survey_count_copies(const Survey *survey, const char *service)
{
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(survey->copies); i++)
        count += json_has_text(json_array_get(survey->copies, i), "service", service);
    return count;
}
