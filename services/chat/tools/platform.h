/* platform.h - Runs a tool that is one of the API's operations, by calling it as any client would.
 */
#pragma once

#include "services/chat/tools/tool.h"

bool platform_call(const ToolCall *call, ToolResult *result, GError **error);
