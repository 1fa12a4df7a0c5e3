/* transport.h - The two ways to a server. Each agrees on a version first if it has to, and returns
 * the response, which may hold an error. */
#pragma once

#include "services/chat/mcp/link.h"

typedef struct {
    const char *method;
    json_t *params;
    const json_t *schema; /* of a tool's arguments; may be NULL */
} McpQuestion;

/* Over streamable HTTP. */
json_t *remote_ask(McpLink *link, const McpQuestion *question, GError **error);

/* Over the standard input and output of a command in the sandbox. */
json_t *hosted_ask(McpLink *link, const McpQuestion *question, GError **error);
