/* presets.h - Servers that Covey knows how to set up. */
#pragma once

#include "common/json.h"

#define MCP_PRESETS "browser"

/* A new object with the fields of a server, as in servers.h. name, if not NULL, is one of those. */
json_t *mcp_preset(const char *name);
