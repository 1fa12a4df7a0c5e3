/* proxy.h - A sandbox's only way out: an HTTP proxy that leads to permitted addresses. */
#pragma once

typedef struct Proxy Proxy;

/* Serves the listener, which it takes, on threads of its own. Returns NULL if it cannot. */
Proxy *proxy_open(int listener);

/* Ends its connections, without waiting for them. */
void proxy_close(Proxy *proxy);
