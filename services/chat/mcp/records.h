/* records.h - An MCP server's record, as a caller may see it. */
#pragma once

#include "common/api/operation.h"

/* The one that the request's id names. */
json_t *mcp_server_fetch(Request *request, GError **error);
