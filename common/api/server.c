#include "common/api/server.h"

#include "common/api/dispatch.h"
#include "common/error.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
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

/* FCGX_OpenSocket() exits on failure, and takes a path with a colon for a TCP address. */
static bool listen_on(const char *path, GError **error)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (!path ||
        g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return fail(error, APP_ERROR_INVALID, "COVEY_SOCKET must be a path of under %zu bytes.",
                    sizeof address.sun_path);

    unlink(path);
    server.listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(server.listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(server.listener, SOMAXCONN) < 0)
        return fail(error, APP_ERROR_INVALID, "Cannot listen on %s: %s.", path, g_strerror(errno));
    return true;
}

bool server_start(const char *socket_path, GError **error)
{
    if (!listen_on(socket_path, error))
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
