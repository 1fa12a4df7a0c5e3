/* tool.h - A server's tool as one of an agent's. Each lives as long as its call. */
#pragma once

#include "services/chat/mcp/catalogue.h"
#include "services/chat/tools/registry.h"

/* SQL for the tools that the run $3 may use, where $1 and $2 are as in SQL_MCP_TOOLS. A guest has
 * none, and a mission's check only those that read. */
#define SQL_MCP_RUN_TOOLS                                                                          \
    SQL_MCP_TOOLS " JOIN runs r ON r.id = $3 JOIN users u ON u.id = $1 AND u.role <> 'guest'"      \
                  " JOIN chats c ON c.id = r.chat_id JOIN agents a ON a.id = c.agent_id"           \
                  "  AND (r.origin <> 'check' OR " SQL_MCP_READS ")"

/* There, whether a tool counts as one that changes nothing. That is only its server's word, so it
 * must be trusted; and another member's agent still may not look into a person's accounts unasked.
 */
#define SQL_MCP_READS                                                                              \
    "(t.read_only AND s.trust_hints AND (a.owner_id = $1 OR is_admin(a.owner_id)))"

typedef struct McpTool McpTool;

static inline bool mcp_is_tool_name(const char *name)
{
    return g_str_has_prefix(name, MCP_PREFIX);
}

/* One that the call's person may not use is APP_ERROR_NOT_FOUND. */
McpTool *mcp_tool_find(const ToolCall *call, const char *name, GError **error);

const ToolEntry *mcp_tool_entry(const McpTool *tool);

/* Its schema may be any, so only the server can judge arguments. This drops a null that cannot be
 * meant, and refuses a call that lacks what is required, which spares its person the question. */
bool mcp_tool_check(const McpTool *tool, json_t *arguments, GError **error);

void mcp_tool_free(McpTool *tool);
