/* FCGX_OpenSocket() exits on failure, and takes a path with a colon for a TCP address. */
#include "common/api/listener.h"

#include "common/error.h"

#include <errno.h>
#include <fastcgi.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PROBE_SECONDS = 3 };

static bool resolve(const char *path, struct sockaddr_un *address, GError **error)
{
    const size_t room = sizeof address->sun_path;
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    return (path && g_strlcpy(address->sun_path, path, room) < room) ||
           fail(error, APP_ERROR_INVALID, "COVEY_SOCKET must be a path of under %zu bytes.", room);
}

int listener_open(const char *path, GError **error)
{
    struct sockaddr_un address;
    if (!resolve(path, &address, error))
        return -1;

    unlink(path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    fail(error, APP_ERROR_INVALID, "Cannot listen on %s: %s.", path, g_strerror(errno));
    return -1;
}

/* A request thread answers this record by itself, so the probe costs no query and no log line.
 * It is sent twice, since libfcgi answers a record only once it has seen what follows. */
bool listener_probe(const char *path, GError **error)
{
    struct sockaddr_un address;
    if (!resolve(path, &address, error))
        return false;

    FCGI_Header record = { .version = FCGI_VERSION_1, .type = FCGI_GET_VALUES };
    const FCGI_Header twice[] = { record, record };
    const struct timeval patience = { .tv_sec = PROBE_SECONDS };
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "No socket: %s.", g_strerror(errno));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    bool answers = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                   send(fd, twice, sizeof twice, MSG_NOSIGNAL) == sizeof twice &&
                   recv(fd, &record, sizeof record, MSG_WAITALL) == sizeof record &&
                   record.type == FCGI_GET_VALUES_RESULT;
    close(fd);
    return answers || fail(error, APP_ERROR_UNAVAILABLE, "Nothing answers at %s.", path);
}
