/* health.h - Turns off an extension that keeps failing, and tells its owner. */
#pragma once

#include "services/chat/mcp/client.h"

enum { MAX_FAILURES = 5 };

/* Notes how a call of a hook or tool went; cause is NULL if it was answered. Each hook and tool has
 * its own count, so one that works does not hide one that never does. Only the extension's own
 * faults count. Call it outside any transaction. */
void health_note(Db *db, const McpCall *call, const GError *cause);
