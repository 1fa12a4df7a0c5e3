/* servers.h - The mcp_servers table. Nothing here checks rights.
 *
 * A server is an object with its row's columns: id, owner_id, scope, name, and url or command; and,
 * if they are not empty, false or the default, description, bundle, settings, network, public_only,
 * trust_hints, timeout_seconds, enabled and is_extension. `credentials` is an object of headers for
 * a url, or of variables for a command.
 */
#pragma once

#include "common/db/rows.h"

/* Of `mcp_servers s`. Whoever is no longer an admin has no private addresses. */
#define MCP_SERVER_COLUMNS                                                                         \
    "s.id, s.owner_id, s.scope, s.name, s.description, s.url, s.command, s.settings, s.bundle,"    \
    " s.network, s.trust_hints, s.timeout_seconds, s.enabled, s.is_extension,"                     \
    " s.public_only OR (s.scope = 'private' AND NOT is_admin(s.owner_id)) AS public_only,"         \
    " s.sealed_credentials AS _sealed"

enum { MCP_DEFAULT_SECONDS = 60, MCP_MAX_SECONDS = 600, MCP_NAME_CHARS = 32 };

/* With its credentials, unless they no longer open. */
json_t *mcp_server_load(Db *db, const char *id, GError **error);

/* Needs a transaction. Checks the server, then adds or replaces it. If it has moved, and is
 * no extension, it loses its tools, and everyone their own credentials and files. */
bool mcp_server_save(Db *db, const json_t *server, GError **error);

/* True if they differ in where credentials would end up: url, command, settings or network. */
bool mcp_server_has_moved(const json_t *old, const json_t *server);

/* Checks credentials for this server, and seals them for a record. sealed is NULL if there are
 * none. */
bool mcp_credentials_seal(const json_t *server, json_t *credentials, const char *record_id,
                          char **sealed, GError **error);

bool mcp_server_delete(Db *db, const char *id, GError **error);

/* Ends its processes, if the sandbox answers. A changed server gets new ones in any case. */
void mcp_server_stop(const char *id);
