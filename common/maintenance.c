#include "common/maintenance.h"

#include "common/cancel.h"
#include "common/redis/bus.h"
#include "common/redis/redis.h"
#include "common/settings.h"

#include <signal.h>
#include <unistd.h>

/* Starting services pass the door, and their connections share the room. With one lock for both, a
 * draining service could not open the connection that it needs to finish. The bar comes down when
 * patience ends, so that a service whose connections were cut gets no new one. */
#define DOOR "1129272921, 1" /* "COVY" */
#define ROOM "1129272921, 2"
#define BAR "1129272921, 4" /* 3 is BACKUP_LOCK */
#define NEWS "maintenance"

enum { POLL_MS = 50, GRACE_MS = 3000 };

static bool ask(PGconn *pg, const char *sql, bool *answer, GError **error)
{
    g_autoptr(PGresult) rows = plain_query(pg, sql, DB_NO_ARGS, error);
    *answer = rows && row_bool(rows, 0, "answer");
    return rows != NULL;
}

static bool try_room(PGconn *pg, bool *taken, GError **error)
{
    return ask(pg, "SELECT pg_try_advisory_lock(" ROOM ") AS answer", taken, error);
}

static bool evict(PGconn *pg, GError **error)
{
    return plain_exec(
        pg,
        "SELECT pg_advisory_lock(" BAR ");"
        "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'"
        " AND (classid::int, objid::int) = (" ROOM ") AND objsubid = 2 AND mode = 'ShareLock'"
        " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
        DB_NO_ARGS, error);
}

/* The news is repeated for copies that were only starting. One that never hears it loses its
 * connections, and its work is recovered as after a crash. */
static bool clear_room(PGconn *pg, GError **error)
{
    int64_t patient_until = time_after_ms(settings.drain_ms + GRACE_MS);
    bool taken = false;
    while (!taken) {
        bus_publish(NEWS, "", "", NULL);
        if (g_get_monotonic_time() > patient_until && !evict(pg, error))
            return false;
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
        if (!try_room(pg, &taken, error))
            return false;
    }
    return true;
}

bool maintenance_begin(PGconn *pg, GError **error)
{
    bool taken = false;
    if (!plain_exec(pg, "SELECT pg_advisory_lock(" DOOR ")", DB_NO_ARGS, error) ||
        !try_room(pg, &taken, error))
        return false;
    if (taken)
        return true;

    g_autoptr(PGresult) rows = plain_query(pg, "SELECT id FROM installation", DB_NO_ARGS, error);
    if (!rows || !redis_init(settings.redis_url, row_text(rows, 0, "id"), error))
        return false;
    g_message("Waiting for the services to finish their work.");
    taken = clear_room(pg, error);
    redis_stop();
    return taken;
}

bool maintenance_end(PGconn *pg, GError **error)
{
    return plain_exec(pg, "SELECT pg_advisory_unlock_all()", DB_NO_ARGS, error);
}

bool maintenance_wait(PGconn *pg, GError **error)
{
    return plain_exec(pg, "SELECT pg_advisory_xact_lock(" DOOR ")", DB_NO_ARGS, error);
}

bool maintenance_attend(PGconn *pg, bool *admitted, GError **error)
{
    return ask(pg,
               "SELECT pg_try_advisory_xact_lock_shared(" BAR ")"
               " AND pg_try_advisory_lock_shared(" ROOM ") AS answer",
               admitted, error);
}

void maintenance_give_way(void)
{
    static int asked;
    if (g_atomic_int_exchange(&asked, true))
        return;
    g_message("giving way to a restore, an upgrade or a change of key");
    kill(getpid(), SIGTERM);
}

static void on_news(const BusNews *news G_GNUC_UNUSED)
{
    maintenance_give_way();
}

void maintenance_listen(void)
{
    bus_listen(NEWS, on_news);
}
