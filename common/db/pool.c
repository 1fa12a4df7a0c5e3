#include "common/db/pool.h"

#include "common/cancel.h"
#include "common/db/plain.h"
#include "common/db/url.h"
#include "common/installation.h"
#include "common/lanes.h"
#include "common/settings.h"

#include <poll.h>

enum { MAX_WAIT_MS = 20000, OLDEST_VERSION = 15 };

/* Undoes what a server, database or role may have been set to. An answer must not come before its
 * commit is on the disk, and a backup or migration takes as long as it takes. transaction_timeout
 * came with PostgreSQL 17. The connection check frees the locks of a killed process, even in a
 * long statement, and the keepalives those of a host that has vanished: in a minute, not hours. */
static const char any_session[] =
    "SET timezone = 'UTC'; SET datestyle = 'ISO';"
    "SET default_transaction_isolation = 'read committed';"
    "SET statement_timeout = 0; SET lock_timeout = 0;"
    "SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0;"
    "SET client_connection_check_interval = '1s';"
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;"
    "SELECT set_config('transaction_timeout', '0', false)"
    " WHERE current_setting('transaction_timeout', true) <> '0';"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";

/* Every statement is written for an index. Planning each once, and never as a scan, keeps a plan
 * made while a table was empty right for when it is full. The idle limit frees the locks of a
 * frozen service. */
static const char pooled_session[] =
    "SET plan_cache_mode = force_generic_plan;"
    "SET enable_seqscan = off; SET jit = off;"
    "SET statement_timeout = '" G_STRINGIFY(
        STATEMENT_SECONDS) "s';"
                           "SET idle_in_transaction_session_timeout = '5s';"
                           "SET client_connection_check_interval = 0";

typedef struct {
    GCond admitted;
    bool has_place;
} Waiter;

static struct {
    GMutex lock;
    Lanes waiting; /* of Waiter */
    GQueue idle;   /* the most recently used first, since its caches are warm */
    int n_borrowed;
} pool;

static void log_notice(void *data G_GNUC_UNUSED, const PGresult *notice)
{
    g_debug("PostgreSQL: %s", PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

static bool set_up(PGconn *pg, const char *session, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (plain_exec(pg, session, DB_NO_ARGS, &cause))
        return true;
    g_warning("cannot set up a PostgreSQL session: %s", cause->message);
    return fail(error, APP_ERROR_UNAVAILABLE, "The database is not ready. Try again shortly.");
}

PGconn *pool_connect(GError **error)
{
    if (!db_url_check(settings.database_url, error))
        return NULL;

    /* Later values win, so the URL may change the timeouts and not the encoding. While a query
     * waits for its answer, the user timeout is looked at only when a keepalive is due. */
    const char *names[] = { "connect_timeout",           "keepalives_idle",
                            "keepalives_interval",       "tcp_user_timeout",
                            "fallback_application_name", "dbname",
                            "client_encoding",           NULL };
    const char *values[] = {
        "5", "10", "5", "20000", g_get_prgname(), settings.database_url, "UTF8", NULL,
    };
    g_autoptr(PGconn) pg = PQconnectdbParams(names, values, true);
    if (PQstatus(pg) != CONNECTION_OK) {
        g_warning("cannot connect to PostgreSQL: %s", PQerrorMessage(pg));
        return fail_null(error, APP_ERROR_UNAVAILABLE,
                         "The database cannot be reached. Try again shortly.");
    }
    const int version = PQserverVersion(pg) / 10000;
    if (version < OLDEST_VERSION)
        return fail_null(
            error, APP_ERROR_INVALID,
            "Covey needs PostgreSQL %d or later, and DATABASE_URL leads to version %d.",
            OLDEST_VERSION, version);

    PQsetNoticeReceiver(pg, log_notice, NULL);
    return set_up(pg, any_session, error) ? g_steal_pointer(&pg) : NULL;
}

static Connection *connection_new(GError **error)
{
    g_autoptr(PGconn) pg = pool_connect(error);
    if (!pg || !installation_attend(pg, error) || !set_up(pg, pooled_session, error))
        return NULL;
    PQenterPipelineMode(pg); /* which fails only if a result is unread */

    Connection *connection = g_new0(Connection, 1);
    connection->watch = db_watch_new(PQsocket(pg));
    connection->pg = g_steal_pointer(&pg);
    connection->prepared = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return connection;
}

static void connection_free(Connection *connection)
{
    PQfinish(connection->pg);
    db_watch_free(connection->watch);
    g_hash_table_unref(connection->prepared);
    g_free(connection);
}

/* The server says nothing to an idle connection except goodbye. */
static bool was_closed(const Connection *connection)
{
    struct pollfd peer = { .fd = PQsocket(connection->pg), .events = POLLIN };
    return poll(&peer, 1, 0) != 0;
}

/* Call with the lock held. */
static bool wait_for_place(const char *lane)
{
    Waiter waiter = { 0 };
    int64_t until = time_after_ms(MAX_WAIT_MS);
    lanes_push(&pool.waiting, lane, &waiter);
    while (!waiter.has_place && g_cond_wait_until(&waiter.admitted, &pool.lock, until))
        continue;
    if (!waiter.has_place)
        lanes_remove(&pool.waiting, lane, &waiter);
    g_cond_clear(&waiter.admitted);
    return waiter.has_place;
}

static bool take_place(const char *lane, Connection **idle)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool.lock);
    if (!lane || pool.n_borrowed < settings.db_pool)
        pool.n_borrowed++;
    else if (!wait_for_place(lane))
        return false;
    *idle = g_queue_pop_head(&pool.idle);
    return true;
}

/* The place is handed over, so that a thread that happens to be awake cannot jump the queue. */
static void leave_place(Connection *idle)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool.lock);
    if (idle)
        g_queue_push_head(&pool.idle, idle);
    Waiter *next =
        pool.n_borrowed <= settings.db_pool ? lanes_pop(&pool.waiting, NULL, NULL) : NULL;
    if (next) {
        next->has_place = true;
        g_cond_signal(&next->admitted);
    } else {
        pool.n_borrowed--;
    }
}

Connection *pool_borrow(const char *lane, GError **error)
{
    Connection *connection = NULL;
    if (!take_place(lane, &connection))
        return fail_null(error, APP_ERROR_UNAVAILABLE,
                         "The database is too busy. Try again shortly.");

    if (connection && was_closed(connection))
        g_clear_pointer(&connection, connection_free);
    if (!connection)
        connection = connection_new(error);
    if (!connection)
        leave_place(NULL);
    return connection;
}

void pool_return(Connection *connection)
{
    if (connection->broken || connection->swollen ||
        PQtransactionStatus(connection->pg) != PQTRANS_IDLE)
        g_clear_pointer(&connection, connection_free);
    leave_place(connection);
}
