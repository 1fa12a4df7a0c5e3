/* survey.h - What can be found out about the installation at one moment.
 *
 * The metrics, the health page and `covey doctor` all start from one. Taking it blocks.
 */
#pragma once

#include "common/db/rows.h"

/* The services that are on the bus, which is all but the sandbox. */
enum { N_SERVICES = 5 };
extern const char *const service_names[N_SERVICES];

/* A number is -1 if this process cannot see it. */
typedef struct {
    const char *name;
    int64_t used_bytes; /* by Covey */
    int64_t free_bytes; /* these two are of its file system */
    int64_t size_bytes;
} Disk;

enum { DISK_DATABASE, DISK_FILES, DISK_BACKUPS, N_DISKS };

typedef struct {
    Db *db;          /* borrowed */
    bool is_stopped; /* no service runs; for the caller to set */

    json_t *copies;      /* as copy_report() makes them, in the order of their ids */
    int64_t n_silent;    /* copies that are connected, and did not answer */
    GError *redis_error; /* why there was no roll call */
    int64_t asked_ms;    /* by this clock, every copy answered between these two */
    int64_t heard_ms;

    json_t *queues;
    Disk disks[N_DISKS];
    bool has_store; /* the folder of everyone's files is on this host */
    int64_t
        backup_seconds; /* when the newest was made; 0 if there is none, -1 if they are elsewhere */
} Survey;

/* Fills a zeroed one. It fails only if PostgreSQL does. Clear it either way. */
bool survey_take(Survey *survey, Db *db, GError **error);

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

int64_t survey_count_copies(const Survey *survey, const char *service);

static inline int64_t survey_now_ms(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}
