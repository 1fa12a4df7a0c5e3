#include "common/db/watch.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LOOK_SECONDS = 2, GRACE_SECONDS = 10 };

struct DbWatch {
    int socket;     /* a copy, since libpq may close its own and the number go to another */
    int looks_left; /* atomic; 0 while nobody waits */
};

static GMutex lock;
static GQueue watched;
static guint timer;

/* Counting looks, and not time, forgives a wait during which this process was itself held up. */
static void look_at(void *data, void *unused G_GNUC_UNUSED)
{
    DbWatch *watch = data;
    const int left = g_atomic_int_get(&watch->looks_left);
    if (left > 0 && g_atomic_int_compare_and_exchange(&watch->looks_left, left, left - 1) &&
        left == 1) {
        g_warning("PostgreSQL has stopped answering, so a connection is given up");
        shutdown(watch->socket, SHUT_RDWR);
    }
}

static gboolean look(void *data G_GNUC_UNUSED)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_foreach(&watched, look_at, NULL);
    return G_SOURCE_CONTINUE;
}

DbWatch *db_watch_new(int socket)
{
    DbWatch *watch = g_new0(DbWatch, 1);
    watch->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_push_head(&watched, watch);
    if (!timer)
        timer = g_timeout_add_seconds(LOOK_SECONDS, look, NULL);
    return watch;
}

void db_watch_free(DbWatch *watch)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_remove(&watched, watch);
    if (watch->socket >= 0)
        close(watch->socket);
    g_free(watch);
}

void db_watch_begin(DbWatch *watch, int statement_seconds)
{
    g_atomic_int_set(&watch->looks_left, (statement_seconds + GRACE_SECONDS) / LOOK_SECONDS);
}

void db_watch_end(DbWatch *watch)
{
    g_atomic_int_set(&watch->looks_left, 0);
}
