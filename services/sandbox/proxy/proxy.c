#include "services/sandbox/proxy/proxy.h"

#include "services/sandbox/descriptor.h"
#include "services/sandbox/proxy/connection.h"

#include <poll.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { MAX_CONNECTIONS = 64, FULL_PAUSE_MS = 20 };

/* Shared by its owner and its threads. */
struct Proxy {
    Descriptor listener;
    Descriptor closed; /* readable once it is */
    int n_connections;
};

typedef struct {
    Proxy *proxy;
    Descriptor fd;
} Client;

static void clear(void *data)
{
    Proxy *proxy = data;
    descriptor_clear(&proxy->listener);
    descriptor_clear(&proxy->closed);
}

static void release(Proxy *proxy)
{
    g_atomic_rc_box_release_full(proxy, clear);
}

static void *serve_client(void *data)
{
    g_autofree Client *client = data;
    connection_serve(client->fd, client->proxy->closed);
    close(client->fd);
    g_atomic_int_add(&client->proxy->n_connections, -1);
    release(client->proxy);
    return NULL;
}

/* Clients beyond the limit wait in the listener's backlog. */
static bool admit(Proxy *proxy)
{
    if (g_atomic_int_get(&proxy->n_connections) >= MAX_CONNECTIONS)
        return false;
    int fd = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return false;

    Client *client = g_new(Client, 1);
    *client = (Client){ g_atomic_rc_box_acquire(proxy), fd };
    g_atomic_int_inc(&proxy->n_connections);
    g_thread_unref(g_thread_new("connection", serve_client, client));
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

Proxy *proxy_open(int listener)
{
    Proxy *proxy = g_atomic_rc_box_new(Proxy);
    *proxy = (Proxy){ .listener = listener, .closed = eventfd(0, EFD_CLOEXEC) };
    if (proxy->closed < 0) {
        release(proxy);
        return NULL;
    }
    g_thread_unref(g_thread_new("proxy", accept_clients, g_atomic_rc_box_acquire(proxy)));
    return proxy;
}

void proxy_close(Proxy *proxy)
{
    eventfd_write(proxy->closed, 1);
    release(proxy);
}
