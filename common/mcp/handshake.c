#include "common/mcp/handshake.h"

#include "common/text.h"

/* A legacy server may ignore a method that it does not know. */
enum { PROBE_MS = 3000, ERROR_CHARS = 2000 };

json_t *mcp_answer_server(const json_t *request)
{
    const json_t *id = json_object_get(request, "id");
    return json_has_text(request, "method", "ping")
               ? mcp_result(id, json_object())
               : mcp_error(id, MCP_METHOD_NOT_FOUND, "This client offers no such method.", NULL);
}

json_t *mcp_cancellation(const json_t *request)
{
    return mcp_notification("notifications/cancelled",
                            json_pack("{s:O}", "requestId", json_object_get(request, "id")));
}

bool mcp_fail(const json_t *response, AppError code, GError **error)
{
    const char *message = json_get_text(json_object_get(response, "error"), "message");
    g_autofree char *said =
        text_summary(message ?: "nothing that follows the protocol", ERROR_CHARS);
    return fail(error, code, "The server answered: %s", said);
}

static json_t *discover(McpSend send, void *peer, int64_t probe_ms, GError **error)
{
    json_auto_t *request = mcp_request(0, "server/discover", NULL);
    mcp_make_modern(request);
    return send(peer, request, probe_ms, error);
}

static bool offers_modern(const json_t *response)
{
    return json_list_has(json_object_get(json_object_get(response, "result"), "supportedVersions"),
                         MCP_MODERN_VERSION);
}

/* A modern server that refuses our version may still name a legacy one. */
static bool rules_out_legacy(const json_t *response)
{
    const json_t *data = json_object_get(json_object_get(response, "error"), "data");
    const json_t *supported = json_object_get(data, "supported");
    for (size_t i = 0; i < json_array_size(supported); i++)
        if (mcp_is_legacy_version(json_string_value(json_array_get(supported, i))))
            return false;
    return mcp_is_modern_error(response);
}

static json_t *initialize(McpSend send, void *peer, GError **error)
{
    json_auto_t *request =
        mcp_request(0, "initialize",
                    json_pack("{s:s, s:{}, s:o}", "protocolVersion", MCP_LEGACY_VERSION,
                              "capabilities", "clientInfo", mcp_implementation()));
    return send(peer, request, 0, error);
}

static const char *confirm(McpSend send, void *peer, const char *version, GError **error)
{
    if (!mcp_is_legacy_version(version))
        return fail_null(error, APP_ERROR_UPSTREAM,
                         "The server speaks a version of MCP that Covey does not.");
    json_auto_t *notice = mcp_notification("notifications/initialized", NULL);
    json_auto_t *sent = send(peer, notice, 0, error);
    return sent ? g_intern_string(version) : NULL;
}

const char *mcp_handshake(McpSend send, void *peer, const char *remembered, GError **error)
{
    if (!mcp_is_legacy_version(remembered)) {
        json_auto_t *probed = discover(send, peer, remembered ? 0 : PROBE_MS, error);
        if (offers_modern(probed))
            return MCP_MODERN_VERSION;
        if (!probed)
            return NULL;
        if (rules_out_legacy(probed)) {
            mcp_fail(probed, APP_ERROR_UPSTREAM, error);
            return NULL;
        }
    }

    json_auto_t *greeted = initialize(send, peer, error);
    if (!greeted)
        return NULL;
    const char *version = json_get_text(json_object_get(greeted, "result"), "protocolVersion");
    if (version)
        return confirm(send, peer, version, error);

    /* It may have been slow to start, or have changed its era. */
    json_auto_t *probed = discover(send, peer, PROBE_MS, NULL);
    if (offers_modern(probed))
        return MCP_MODERN_VERSION;
    mcp_fail(greeted, APP_ERROR_UPSTREAM, error);
    return NULL;
}
