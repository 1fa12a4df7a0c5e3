#include "services/sandbox/proxy/connection.h"

#include "common/address.h"
#include "common/descriptor.h"
#include "common/error.h"
#include "services/sandbox/proxy/remote.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

enum {
    MAX_HEAD_BYTES = 32 * 1024,
    HEAD_PATIENCE_MS = 30 * 1000,
    CONNECT_PATIENCE_MS = 10 * 1000,
};

typedef struct addrinfo Addresses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, freeaddrinfo)

/* One direction. It either reads or, while it holds bytes, writes. */
typedef struct {
    int from;
    int to;
    GString *held;
    bool ended;
} Flow;

/* Leaves in rest what came after the head. */
static bool read_head(const ProxyClient *client, Head *head, GString *rest, GError **error)
{
    const char *end = NULL;
    while (!(end = memmem(rest->str, rest->len, HEAD_END, strlen(HEAD_END)))) {
        if (rest->len > MAX_HEAD_BYTES)
            return fail(error, APP_ERROR_MALFORMED, "A request's head may be at most 32 KiB.");
        if (!client_read(client, rest, HEAD_PATIENCE_MS))
            return fail(error, APP_ERROR_MALFORMED, "The request was cut short.");
    }
    size_t length = (size_t)(end - rest->str);
    if (!head_parse(rest->str, length, head, error))
        return false;
    g_string_erase(rest, 0, (gssize)(length + strlen(HEAD_END)));
    return true;
}

static int connect_to(const Addresses *address, int closed_fd)
{
    g_auto(Descriptor) fd =
        socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
        return -1;

    int failure = 0;
    socklen_t size = sizeof failure;
    if (!client_await(fd, POLLOUT, closed_fd, CONNECT_PATIENCE_MS) ||
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size) < 0 || failure)
        return -1;
    return g_steal_fd(&fd);
}

/* The address that is checked is the one that is used, so a name cannot change in between. */
static int dial(const Head *head, int closed_fd, GError **error)
{
    const Addresses hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    g_autofree char *port = g_strdup_printf("%d", head->port);
    g_autoptr(Addresses) found = NULL;
    if (getaddrinfo(head->host, port, &hints, &found) != 0) {
        fail(error, APP_ERROR_UPSTREAM, "The name %s is not known.", head->host);
        return -1;
    }

    bool any_permitted = false;
    for (const Addresses *address = found; address; address = address->ai_next) {
        if (!address_is_permitted(address->ai_addr))
            continue;
        any_permitted = true;
        int fd = connect_to(address, closed_fd);
        if (fd >= 0)
            return fd;
    }
    if (any_permitted)
        fail(error, APP_ERROR_UPSTREAM, "%s does not answer on port %s.", head->host, port);
    else
        fail(error, APP_ERROR_FORBIDDEN,
             "The sandbox may reach only public addresses, and %s is not one.", head->host);
    return -1;
}

/* The reason is in the status line too, which is all that most programs show. */
static void refuse(int client, const GError *error)
{
    g_autofree char *response = g_strdup_printf(
        "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
        "Connection: close" HEAD_END "%s\n",
        error_status(error), error->message, strlen(error->message) + 1, error->message);
    send(client, response, strlen(response), MSG_NOSIGNAL);
}

static struct pollfd flow_awaits(const Flow *flow)
{
    if (flow->held->len > 0)
        return (struct pollfd){ flow->to, .events = POLLOUT };
    return (struct pollfd){ flow->ended ? -1 : flow->from, .events = POLLIN };
}

static void flow_advance(Flow *flow)
{
    bool writes = flow->held->len > 0;
    ssize_t length = writes ? send(flow->to, flow->held->str, flow->held->len, MSG_NOSIGNAL)
                            : client_receive(flow->from, flow->held);
    if (writes && length > 0) {
        g_string_erase(flow->held, 0, length);
    } else if (length == 0 || (length < 0 && errno != EAGAIN)) {
        shutdown(flow->to, SHUT_WR);
        g_string_truncate(flow->held, 0);
        flow->ended = true;
    }
}

static void relay(Flow *up, Flow *down, int closed_fd)
{
    const int on = 1;
    setsockopt(up->to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(down->to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

    while (!up->ended || !down->ended) {
        struct pollfd fds[] = { flow_awaits(up),
                                flow_awaits(down),
                                { closed_fd, .events = POLLIN } };
        if (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || fds[2].revents)
            return;
        if (fds[0].revents)
            flow_advance(up);
        if (fds[1].revents)
            flow_advance(down);
    }
}

static bool pass_on(const ProxyClient *client, const Head *head, GString *request, GError **error)
{
    g_auto(Descriptor) server = dial(head, client->closed_fd, error);
    if (server < 0)
        return false;

    g_autoptr(GString) response = g_string_new(NULL);
    if (head->forward)
        g_string_prepend(request, head->forward->str);
    else
        g_string_append(response, "HTTP/1.1 200 Connected" HEAD_END);
    relay(&(Flow){ client->fd, server, .held = request },
          &(Flow){ server, client->fd, .held = response }, client->closed_fd);
    return true;
}

static void serve(const ProxyClient *client, void *data)
{
    const SandboxRemote *remote = data;
    g_auto(Head) head = { 0 };
    g_autoptr(GString) request = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_served = read_head(client, &head, request, &error) &&
                     (remote->url ? remote_serve(remote, &head, client, request, &error)
                                  : pass_on(client, &head, request, &error));
    if (!is_served)
        refuse(client->fd, error);
}

static void free_remote(void *data)
{
    SandboxRemote *remote = data;
    g_free((char *)remote->url);
    g_free((char *)remote->authorization);
    g_free(remote);
}

Proxy *connection_listen(int listener, const SandboxRemote *remote)
{
    SandboxRemote *copy = g_new(SandboxRemote, 1);
    *copy =
        (SandboxRemote){ g_strdup(remote->url), g_strdup(remote->authorization), remote->pushes };
    return proxy_open(listener, &(ProxyService){ serve, copy, free_remote });
}
