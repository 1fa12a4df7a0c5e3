/* handshake.h - A client's first words: finds the era and version that a server speaks. */
#pragma once

#include "common/error.h"
#include "common/mcp/protocol.h"

enum { MCP_MAX_MESSAGE_BYTES = 16 * 1024 * 1024 };

/* Gives a request its id, sends it and returns the response; for a notification, json_null(). If
 * probe_ms is not 0 and passes first, that is json_null() too. NULL is a failure of the transport.
 */
typedef json_t *(*McpSend)(void *peer, json_t *message, int64_t probe_ms, GError **error);

/* remembered, which may be NULL, is the version agreed last time. Returns a string that is never
 * freed, or NULL with the transport's error or APP_ERROR_UPSTREAM. */
const char *mcp_handshake(McpSend send, void *peer, const char *remembered, GError **error);

static inline bool mcp_is_modern(const char *version)
{
    return g_strcmp0(version, MCP_MODERN_VERSION) == 0;
}

/* The answer of a client without capabilities to a legacy server's own request. */
json_t *mcp_answer_server(const json_t *request);

/* Tells the server that nobody waits for this request any longer. */
json_t *mcp_cancellation(const json_t *request);

/* Fails with what an error response says. */
bool mcp_fail(const json_t *response, AppError code, GError **error);
