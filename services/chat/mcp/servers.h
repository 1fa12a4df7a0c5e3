/* servers.h - The mcp_servers table. Nothing here checks rights.
 *
 * A server is an object with its row's columns: id, owner_id, scope, name, and url or command; and,
 * if they are not empty, false or the default, description, bundle, network, public_only,
 * trust_hints, timeout_seconds, enabled and is_extension. `credentials` is an object of headers for
 * a url, or of variables for a command.
 */
#pragma once

#include "common/db/rows.h"

enum { MCP_DEFAULT_SECONDS = 60, MCP_MAX_SECONDS = 600, MCP_NAME_CHARS = 32 };

/* With its credentials, unless they no longer open. */
json_t *mcp_server_load(Db *db, const char *id, GError **error);

/* Needs a transaction. Checks the server, then adds or replaces it. If its url, command or network
 * has changed, it loses its tools, and everyone their own credentials and files. */
bool mcp_server_save(Db *db, const json_t *server, GError **error);

bool mcp_server_delete(Db *db, const char *id, GError **error);

/* Ends its processes, if the sandbox answers. A changed server gets new ones in any case. */
void mcp_server_stop(const char *id);
