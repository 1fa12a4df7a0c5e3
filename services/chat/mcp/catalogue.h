/* catalogue.h - The mcp_tools table: what servers last said that they can do. */
#pragma once

#include "common/db/rows.h"

#define MCP_PREFIX "mcp_"

/* Tools whose own names start so are for Covey to call, and are never stored. */
#define MCP_HOOK_PREFIX "covey_hook_"

/* SQL that is true of the tools `t` that the connection `k`, which may be NULL, is offered. */
#define SQL_MCP_IS_THEIRS                                                                          \
    "t.connection_id IS NOT DISTINCT FROM CASE WHEN k.listed_at IS NOT NULL THEN k.id END"

/* SQL for the tools `t` of the servers `s` that the person $1 may use, with their connection `k`.
 * $2 is true in a shared chat. Of two servers with one name, the person's own counts. */
#define SQL_MCP_TOOLS                                                                              \
    "mcp_servers s LEFT JOIN mcp_connections k"                                                    \
    "  ON k.server_id = s.id AND k.owner_id = $1 AND k.chat_id IS NULL AND NOT $2"                 \
    " JOIN mcp_tools t ON t.server_id = s.id AND s.enabled"                                        \
    "  AND " SQL_MCP_IS_THEIRS                                                                     \
    "  AND CASE s.scope WHEN 'private' THEN s.owner_id = $1 AND NOT $2 ELSE $2 OR NOT EXISTS ("    \
    "   SELECT FROM mcp_servers WHERE owner_id = $1 AND name = s.name AND scope = 'private') END"

#define SQL_MCP_NAME "'" MCP_PREFIX "' || s.name || '_' || t.name"

/* Needs a transaction. Replaces the tools of a connection or, with NULL, the common ones. tools is
 * a list as the server gave it; those that cannot be used are left out. */
void mcp_catalogue_store(Db *db, const char *server_id, const char *connection_id,
                         const json_t *tools);
