#include "common/api/server.h"

#include "common/api/dispatch.h"
#include "common/api/listener.h"
#include "common/api/sideline.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    N_THREADS = 24,
    SPARE_THREADS = 8, /* are kept, so that stepping aside seldom has to start one */
    IO_TIMEOUT_SECONDS = 30,
    ACCEPT_RETRY_MS = 100,
};

static struct {
    int listener;
    int stopping;

    GMutex lock; /* of the rest */
    GCond thread_ended;
    int n_threads;
    int n_at_post;
} server;

static _Thread_local bool has_left_post;

/* nginx takes a whole response at once, so only a frozen one makes a thread wait. */
static void limit_waits(int fd)
{
    const struct timeval limit = { .tv_sec = IO_TIMEOUT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

/* False if the others are enough. */
static bool return_to_post(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    has_left_post = server.n_at_post >= N_THREADS + SPARE_THREADS;
    server.n_at_post += !has_left_post;
    return !has_left_post;
}

static void take_requests(FCGX_Request *request)
{
    while (!has_left_post || return_to_post()) {
        int result = FCGX_Accept_r(request);
        if (result == 0) {
            limit_waits(request->ipcFd);
            dispatch(request);
        } else if (g_atomic_int_get(&server.stopping)) {
            return;
        } else {
            g_warning("cannot accept a request: %s", g_strerror(-result));
            g_usleep(ACCEPT_RETRY_MS * G_TIME_SPAN_MILLISECOND);
        }
    }
}

static void *serve(void *data G_GNUC_UNUSED)
{
    FCGX_Request request;
    FCGX_InitRequest(&request, server.listener, 0);
    take_requests(&request);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    server.n_threads--;
    g_cond_signal(&server.thread_ended);
    return NULL;
}

/* Needs the lock. */
static bool fill_posts(int wanted, GError **error)
{
    for (; server.n_at_post < wanted; server.n_at_post++, server.n_threads++) {
        g_autoptr(GThread) thread = g_thread_try_new("request", serve, NULL, NULL);
        if (!thread)
            return fail(error, APP_ERROR_TOO_MANY,
                        "The server has no thread to spare. Try again later.");
    }
    return true;
}

bool server_start(const char *socket_path, GError **error)
{
    server.listener = listener_open(socket_path, error);
    if (server.listener < 0)
        return false;
    FCGX_Init();
    /* libfcgi's own handler would leave the process alive, but never accepting again. */
    (void)signal(SIGUSR1, SIG_DFL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    return fill_posts(N_THREADS, error);
}

bool server_leave_post(GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    has_left_post = fill_posts(N_THREADS + 1, error);
    server.n_at_post -= has_left_post;
    return has_left_post;
}

void server_close(void)
{
    /* accept() still hands out the connections that are waiting, and then fails. */
    g_atomic_int_set(&server.stopping, true);
    shutdown(server.listener, SHUT_RDWR);
    sideline_cancel_all();
}

void server_wait(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    while (server.n_threads > 0)
        g_cond_wait(&server.thread_ended, &server.lock);
    close(server.listener);
}
