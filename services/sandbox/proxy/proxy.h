/* proxy.h - A sandbox's only way out: an HTTP proxy that leads to permitted addresses. */
#pragma once

#include "common/sandbox/sandbox.h"

typedef struct Proxy Proxy;

/* Serves the listener, which it takes, on threads of its own. remote is copied. Returns NULL if it
 * cannot. */
Proxy *proxy_open(int listener, const SandboxRemote *remote);

/* Ends its connections, without waiting for them. */
void proxy_close(Proxy *proxy);
