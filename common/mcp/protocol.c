#include "common/mcp/protocol.h"

#include "common/version.h"

#include <string.h>

#define ENCODED_PREFIX "=?base64?"
#define ENCODED_SUFFIX "?="

static const char *const legacy_versions[] = {
    MCP_LEGACY_VERSION, "2025-06-18", "2025-03-26", "2024-11-05", NULL,
};

McpKind mcp_kind(const json_t *message)
{
    if (!json_has_text(message, "jsonrpc", "2.0"))
        return MCP_INVALID;
    if (!json_get_text(message, "method")) {
        bool answers = json_object_get(message, "result") || json_object_get(message, "error");
        return answers ? MCP_RESPONSE : MCP_INVALID;
    }

    const json_t *params = json_object_get(message, "params");
    const json_t *id = json_object_get(message, "id");
    if (params && !json_is_object(params))
        return MCP_INVALID;
    if (!id)
        return MCP_NOTIFICATION;
    return json_is_string(id) || json_is_integer(id) ? MCP_REQUEST : MCP_INVALID;
}

bool mcp_is_legacy_version(const char *version)
{
    return version && g_strv_contains(legacy_versions, version);
}

json_t *mcp_versions(void)
{
    json_t *versions = json_pack("[s]", MCP_MODERN_VERSION);
    for (const char *const *version = legacy_versions; *version; version++)
        json_array_append_new(versions, json_string(*version));
    return versions;
}

const char *mcp_request_version(const json_t *request)
{
    return json_get_text(json_object_get(json_object_get(request, "params"), "_meta"),
                         MCP_META_VERSION);
}

bool mcp_is_modern_error(const json_t *response)
{
    int64_t code = json_get_int(json_object_get(response, "error"), "code");
    return code == MCP_HEADER_MISMATCH || code == MCP_MISSING_CAPABILITY ||
           code == MCP_UNSUPPORTED_VERSION;
}

json_t *mcp_implementation(void)
{
    return json_pack("{s:s, s:s, s:s}", "name", "covey", "title", "Covey", "version",
                     COVEY_VERSION);
}

json_t *mcp_request(int64_t id, const char *method, json_t *params)
{
    return json_pack("{s:s, s:I, s:s, s:o*}", "jsonrpc", "2.0", "id", (json_int_t)id, "method",
                     method, "params", params);
}

json_t *mcp_notification(const char *method, json_t *params)
{
    return json_pack("{s:s, s:s, s:o*}", "jsonrpc", "2.0", "method", method, "params", params);
}

json_t *mcp_result(const json_t *id, json_t *result)
{
    return json_pack("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *mcp_error(const json_t *id, McpCode code, const char *message, json_t *data)
{
    return json_pack("{s:s, s:O*, s:{s:i, s:s, s:o*}}", "jsonrpc", "2.0", "id", id, "error", "code",
                     code, "message", message, "data", data);
}

static json_t *ensure_object(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

void mcp_make_modern(json_t *request)
{
    json_object_update_new(ensure_object(ensure_object(request, "params"), "_meta"),
                           json_pack("{s:s, s:o, s:{}}", MCP_META_VERSION, MCP_MODERN_VERSION,
                                     MCP_META_CLIENT, mcp_implementation(), MCP_META_CAPABILITIES));
}

const char *mcp_request_name(const json_t *request)
{
    const json_t *params = json_object_get(request, "params");
    if (json_has_text(request, "method", "resources/read"))
        return json_get_text(params, "uri");
    bool is_named = json_has_text(request, "method", "tools/call") ||
                    json_has_text(request, "method", "prompts/get");
    return is_named ? json_get_text(params, "name") : NULL;
}

static void add_header(GPtrArray *headers, const char *name, const char *text)
{
    if (!text)
        return;
    g_autofree char *value = mcp_header_encode(text);
    g_ptr_array_add(headers, g_strconcat(name, ": ", value, NULL));
}

void mcp_add_headers(GPtrArray *headers, const json_t *request)
{
    const char *version = mcp_request_version(request);
    if (!version)
        return;
    add_header(headers, "MCP-Protocol-Version", version);
    add_header(headers, "Mcp-Method", json_get_text(request, "method"));
    add_header(headers, "Mcp-Name", mcp_request_name(request));
}

static bool looks_encoded(const char *value)
{
    return g_str_has_prefix(value, ENCODED_PREFIX) &&
           g_str_has_suffix(value + strlen(ENCODED_PREFIX), ENCODED_SUFFIX);
}

/* An empty value is not: libcurl would leave its header out. */
static bool is_plain(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!g_ascii_isprint(*c))
            return false;
    return *text && *text != ' ' && !g_str_has_suffix(text, " ") && !looks_encoded(text);
}

char *mcp_header_encode(const char *text)
{
    if (is_plain(text))
        return g_strdup(text);
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    return g_strconcat(ENCODED_PREFIX, encoded, ENCODED_SUFFIX, NULL);
}

char *mcp_header_decode(const char *value)
{
    if (!looks_encoded(value))
        return g_strdup(value);
    const char *start = value + strlen(ENCODED_PREFIX);
    g_autofree char *encoded = g_strndup(start, strlen(start) - strlen(ENCODED_SUFFIX));
    size_t length = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    return g_strndup((const char *)bytes, length);
}
