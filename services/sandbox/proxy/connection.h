/* connection.h - One client of the proxy. */
#pragma once

#include "common/sandbox/sandbox.h"
#include "services/sandbox/proxy/client.h"

/* Returns when the exchange is over, or the proxy is closed. */
void connection_serve(const ProxyClient *client, const SandboxRemote *remote);
