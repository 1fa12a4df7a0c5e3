/* connection.h - A sandbox's way out: an HTTP proxy that leads to permitted addresses. */
#pragma once

#include "common/sandbox/sandbox.h"
#include "services/sandbox/proxy/proxy.h"

/* Serves the listener, which it takes. remote is copied. Returns NULL if it cannot. */
Proxy *connection_listen(int listener, const SandboxRemote *remote);
