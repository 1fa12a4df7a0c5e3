/* platform.h - Runs a tool that is one of the API's operations, by calling it as any client would.
 */
#pragma once

#include "services/chat/tools/registry.h"

typedef struct {
    const ToolEntry *entry;
    const json_t *arguments;    /* validated against its schema */
    const char *const *headers; /* that say who is calling, up to a NULL */
    Cancel *cancel;             /* may be NULL */
} PlatformRequest;

/* Appends the operation's answer to out or, after a failure, any warning that goes with it. */
bool platform_send(const PlatformRequest *call, GString *out, GError **error);

bool platform_call(const ToolCall *call, ToolResult *result, GError **error);
