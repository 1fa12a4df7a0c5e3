/* proxy.h - Serves a port of a sandbox's own network from outside it, with a thread a connection.
 */
#pragma once

#include "services/sandbox/proxy/client.h"

typedef struct Proxy Proxy;

typedef struct {
    void (*serve)(const ProxyClient *client, void *data);
    void *data;
    GDestroyNotify release; /* called once the last connection has ended */
} ProxyService;

/* Takes the listener and the service's data. Returns NULL if it cannot serve them. */
Proxy *proxy_open(int listener, const ProxyService *service);

/* Ends its connections, without waiting for them. */
void proxy_close(Proxy *proxy);
