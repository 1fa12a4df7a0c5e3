/* protocol.h - What MCP's client and server share: JSON-RPC messages, versions and headers.
 *
 * The protocol has two eras. In the legacy one a client begins with `initialize`. In the modern one
 * there is no handshake, and each request names its version in params._meta.
 */
#pragma once

#include "common/json.h"

#define MCP_MODERN_VERSION "2026-07-28"
#define MCP_LEGACY_VERSION "2025-11-25" /* the last of its era */

/* Keys of _meta. */
#define MCP_META_VERSION "io.modelcontextprotocol/protocolVersion"
#define MCP_META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define MCP_META_CLIENT "io.modelcontextprotocol/clientInfo"
#define MCP_META_SERVER "io.modelcontextprotocol/serverInfo"

typedef enum {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_METHOD_NOT_FOUND = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_INTERNAL_ERROR = -32603,
    /* Only a modern server gives these three. */
    MCP_HEADER_MISMATCH = -32020,
    MCP_MISSING_CAPABILITY = -32021,
    MCP_UNSUPPORTED_VERSION = -32022,
} McpCode;

typedef enum {
    MCP_INVALID, /* not JSON-RPC */
    MCP_REQUEST,
    MCP_NOTIFICATION,
    MCP_RESPONSE, /* with a result or an error */
} McpKind;

/* message may be NULL. */
McpKind mcp_kind(const json_t *message);

/* Whether this is a legacy version that we speak. version may be NULL. */
bool mcp_is_legacy_version(const char *version);

/* A new array of all that we speak, newest first. */
json_t *mcp_versions(void);

/* The version in a request's _meta, which makes it a modern one, or NULL. Borrowed. */
const char *mcp_request_version(const json_t *request);

/* Whether a response is one of the errors by which a modern server is known. */
bool mcp_is_modern_error(const json_t *response);

/* Covey's name and version, as a new object. */
json_t *mcp_implementation(void);

/* These return a new message. They take the reference to params, result and data; params and data
 * may be NULL. id is borrowed, and is NULL in an error about a message that could not be read. */
json_t *mcp_request(int64_t id, const char *method, json_t *params);
json_t *mcp_notification(const char *method, json_t *params);
json_t *mcp_result(const json_t *id, json_t *result);
json_t *mcp_error(const json_t *id, McpCode code, const char *message, json_t *data);

/* Makes a request modern: adds the version, our name and no capabilities to its _meta. */
void mcp_make_modern(json_t *request);

/* What a request's Mcp-Name header stands for, or NULL if it has none. Borrowed. */
const char *mcp_request_name(const json_t *request);

/* Adds "Name: value" for each header that mirrors a modern request: MCP-Protocol-Version,
 * Mcp-Method and Mcp-Name. A legacy request has none. The array must free its items. */
void mcp_add_headers(GPtrArray *headers, const json_t *request);

/* Text as the value of a header, in Base64 where it has to be, and back. Caller frees. */
char *mcp_header_encode(const char *text);
char *mcp_header_decode(const char *value);
