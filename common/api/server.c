#include "common/api/server.h"

#include "common/api/dispatch.h"
#include "common/api/listener.h"

#include <sys/socket.h>
#include <unistd.h>

enum { N_THREADS = 24, IO_TIMEOUT_SECONDS = 30, ACCEPT_RETRY_MS = 100 };

static struct {
    int listener;
    int stopping;
    GThread *threads[N_THREADS];
} server;

/* nginx takes a whole response at once, so only a frozen one makes a thread wait. */
static void limit_waits(int fd)
{
    const struct timeval limit = { .tv_sec = IO_TIMEOUT_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

static void *serve(void *data G_GNUC_UNUSED)
{
    FCGX_Request request;
    FCGX_InitRequest(&request, server.listener, 0);

    for (;;) {
        int result = FCGX_Accept_r(&request);
        if (result == 0) {
            limit_waits(request.ipcFd);
            dispatch(&request);
        } else if (g_atomic_int_get(&server.stopping)) {
            return NULL;
        } else {
            g_warning("cannot accept a request: %s", g_strerror(-result));
            g_usleep(ACCEPT_RETRY_MS * G_TIME_SPAN_MILLISECOND);
        }
    }
}

bool server_start(const char *socket_path, GError **error)
{
    server.listener = listener_open(socket_path, error);
    if (server.listener < 0)
        return false;
    FCGX_Init();
    for (int i = 0; i < N_THREADS; i++)
        server.threads[i] = g_thread_new("request", serve, NULL);
    return true;
}

void server_close(void)
{
    /* accept() still hands out the connections that are waiting, and then fails. */
    g_atomic_int_set(&server.stopping, true);
    shutdown(server.listener, SHUT_RDWR);
}

void server_wait(void)
{
    for (int i = 0; i < N_THREADS; i++)
        g_thread_join(server.threads[i]);
    close(server.listener);
}
