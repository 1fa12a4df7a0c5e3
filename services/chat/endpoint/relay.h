/* relay.h - Operations as MCP tools.
 *
 * A call goes through nginx with the caller's own token, so the operation's dispatcher checks and
 * audits it like any other.
 */
#pragma once

#include "services/chat/endpoint/call.h"
#include "services/chat/tools/registry.h"

/* Appends up to a page of the tools that the caller may use, from those named after `after`. Sets
 * last, to be freed, to the last one's name if more follow. */
bool relay_list(const Request *request, const char *after, json_t *tools, char **last,
                GError **error);

/* Detaches the request, and answers it when the operation has. arguments have been validated. */
void relay_start(Request *request, const Caller *caller, const ToolEntry *entry, json_t *arguments);
