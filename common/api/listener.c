/* FCGX_OpenSocket() exits on failure, and takes a path with a colon for a TCP address. */
#include "common/api/listener.h"

#include "common/error.h"

#include <errno.h>
#include <fastcgi.h>
#include <linux/filter.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { HANDSHAKE_MS = 10, MAX_EMPTYING_ROUNDS = 300, PROBE_SECONDS = 3 };

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    };
    socklen_t length;
} Address;

static bool resolve_tcp(const char *name, Address *address)
{
    const char *colon = strrchr(name, ':');
    g_autofree char *host = g_strndup(name, (size_t)(colon - name));
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found = NULL;
    if (getaddrinfo(g_strstrip(g_strdelimit(host, "[]", ' ')), colon + 1, &hints, &found) != 0)
        return false;
    memcpy(&address->room, found->ai_addr, found->ai_addrlen);
    address->length = found->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

static bool resolve_path(const char *path, Address *address)
{
    const size_t room = sizeof address->local.sun_path;
    *address = (Address){ .local.sun_family = AF_UNIX, .length = sizeof address->local };
    return g_strlcpy(address->local.sun_path, path, room) < room;
}

static bool resolve(const char *name, Address *address, GError **error)
{
    if (name && (strchr(name, ':') && !strchr(name, '/') ? resolve_tcp(name, address)
                                                         : resolve_path(name, address)))
        return true;
    fail(error, APP_ERROR_INVALID, "COVEY_SOCKET must be HOST:PORT, or a path of under %zu bytes.",
         sizeof address->local.sun_path);
    return false;
}

int listener_open(const char *name, GError **error)
{
    Address address;
    if (!resolve(name, &address, error))
        return -1;
    if (address.any.sa_family == AF_UNIX)
        unlink(name);

    int listener = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (listener >= 0 && bind(listener, &address.any, address.length) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    fail(error, APP_ERROR_INVALID, "Cannot listen on %s: %s.", name, g_strerror(errno));
    return -1;
}

/* Closing a TCP listener resets the connections in its queue, on which nginx may have sent a
 * request that it will not repeat. So it first goes deaf to new ones, until the queue is empty. A
 * caller that it ignored knocks again, is refused, and turns to another copy. */
static void empty_queue(int listener)
{
    struct sock_filter drop_syn[] = {
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(struct tcphdr, th_flags)),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, TH_SYN, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, 0),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
    };
    const struct sock_fprog filter = { G_N_ELEMENTS(drop_syn), drop_syn };
    setsockopt(listener, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);

    struct pollfd queue = { .fd = listener, .events = POLLIN };
    for (int round = 0; round < MAX_EMPTYING_ROUNDS; round++) {
        g_usleep(HANDSHAKE_MS * G_TIME_SPAN_MILLISECOND);
        if (poll(&queue, 1, 0) == 0)
            return;
    }
}

void listener_close(int listener)
{
    int family = AF_UNIX;
    getsockopt(listener, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof family });
    if (family != AF_UNIX)
        empty_queue(listener);
    shutdown(listener, SHUT_RDWR);
}

/* A request thread answers this record by itself, so the probe costs no query and no log line.
 * It is sent twice, since libfcgi answers a record only once it has seen what follows. */
bool listener_probe(const char *name, GError **error)
{
    Address address;
    if (!resolve(name, &address, error))
        return false;

    FCGI_Header record = { .version = FCGI_VERSION_1, .type = FCGI_GET_VALUES };
    const FCGI_Header twice[] = { record, record };
    const struct timeval patience = { .tv_sec = PROBE_SECONDS };
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "No socket: %s.", g_strerror(errno));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    bool answers = connect(fd, &address.any, address.length) == 0 &&
                   send(fd, twice, sizeof twice, MSG_NOSIGNAL) == sizeof twice &&
                   recv(fd, &record, sizeof record, MSG_WAITALL) == sizeof record &&
                   record.type == FCGI_GET_VALUES_RESULT;
    close(fd);
    return answers || fail(error, APP_ERROR_UNAVAILABLE, "Nothing answers at %s.", name);
}
