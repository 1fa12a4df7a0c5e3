#include "services/sandbox/proxy/proxy.h"

#include "common/descriptor.h"
#include "services/sandbox/thread.h"

#include <poll.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { MAX_CONNECTIONS = 64, MAX_CONNECTIONS_IN_ALL = 2048, FULL_PAUSE_MS = 20 };

/* Shared by its owner and its threads. */
struct Proxy {
    Descriptor listener;
    Descriptor closed; /* readable once it is */
    int n_connections;
    ProxyService service;
};

typedef struct {
    Proxy *proxy;
    Descriptor fd;
} Client;

static int n_connections_in_all;

static void clear(void *data)
{
    Proxy *proxy = data;
    descriptor_clear(&proxy->listener);
    descriptor_clear(&proxy->closed);
    proxy->service.release(proxy->service.data);
}

static void release(Proxy *proxy)
{
    g_atomic_rc_box_release_full(proxy, clear);
}

static void count(Proxy *proxy, int change)
{
    g_atomic_int_add(&proxy->n_connections, change);
    g_atomic_int_add(&n_connections_in_all, change);
}

static void dismiss(Client *client)
{
    close(client->fd);
    count(client->proxy, -1);
    release(client->proxy);
    g_free(client);
}

static void *serve_client(void *data)
{
    Client *client = data;
    const Proxy *proxy = client->proxy;
    proxy->service.serve(&(ProxyClient){ client->fd, proxy->closed }, proxy->service.data);
    dismiss(client);
    return NULL;
}

/* Clients beyond the limit wait in the listener's backlog. */
static bool admit(Proxy *proxy)
{
    if (g_atomic_int_get(&proxy->n_connections) >= MAX_CONNECTIONS ||
        g_atomic_int_get(&n_connections_in_all) >= MAX_CONNECTIONS_IN_ALL)
        return false;
    int fd = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return false;

    Client *client = g_new(Client, 1);
    *client = (Client){ g_atomic_rc_box_acquire(proxy), fd };
    count(proxy, 1);
    if (!thread_start("connection", serve_client, client))
        dismiss(client);
    return true;
}

static void *accept_clients(void *data)
{
    Proxy *proxy = data;
    struct pollfd fds[] = {
        { proxy->closed, .events = POLLIN },
        { proxy->listener, .events = POLLIN },
    };
    while (poll(fds, G_N_ELEMENTS(fds), -1) >= 0 && !fds[0].revents)
        if (!admit(proxy))
            g_usleep(FULL_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    release(proxy);
    return NULL;
}

Proxy *proxy_open(int listener, const ProxyService *service)
{
    Proxy *proxy = g_atomic_rc_box_new(Proxy);
    *proxy = (Proxy){
        .listener = listener,
        .closed = eventfd(0, EFD_CLOEXEC),
        .service = *service,
    };
    if (proxy->closed < 0) {
        release(proxy);
        return NULL;
    }
    if (!thread_start("proxy", accept_clients, g_atomic_rc_box_acquire(proxy)))
        release(proxy);
    return proxy;
}

void proxy_close(Proxy *proxy)
{
    eventfd_write(proxy->closed, 1);
    release(proxy);
}
