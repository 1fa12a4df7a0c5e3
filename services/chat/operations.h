/* operations.h - The chat service's operations, each table in the file of its subject. */
#pragma once

#include "common/api/operation.h"

extern const Operation chat_operations[];
extern const Operation mcp_login_operations[];
extern const Operation message_operations[];
extern const Operation source_operations[];
extern const Operation reflection_operations[];
extern const Operation run_operations[];
extern const Operation attachment_operations[];
extern const Operation search_operations[];
extern const Operation endpoint_operations[];
extern const Operation event_operations[];
extern const Operation openai_operations[];
extern const Operation approval_operations[];
extern const Operation compaction_operations[];
extern const Operation tool_operations[];
extern const Operation skill_draft_operations[];
extern const Operation git_operations[];
extern const Operation git_credential_operations[];
extern const Operation probe_operations[];
extern const Operation file_operations[];
extern const Operation code_operations[];
extern const Operation edit_operations[];
extern const Operation knowledge_operations[];
extern const Operation extension_operations[];
extern const Operation extension_install_operations[];
extern const Operation extension_panel_operations[];
extern const Operation mcp_server_operations[];
extern const Operation mcp_tool_operations[];
extern const Operation embedding_operations[];
extern const Operation manual_operations[];
extern const Operation terminal_operations[];
extern const Operation passage_operations[];
