#include "services/chat/endpoint/checks.h"

#include "common/mcp/protocol.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/web/url.h"

/* Matching Host is not enough: a name that was rebound to this machine matches too. */
static bool is_own_loopback(const Request *request, const char *origin)
{
    g_autoptr(GUri) url = url_parse_origin(origin, NULL);
    const char *authority = strstr(origin, "://");
    return url && authority && url_is_loopback(url) &&
           g_str_equal(authority + strlen("://"), request_param(request, "HTTP_HOST"));
}

bool check_origin(const Request *request, GError **error)
{
    const char *origin = request_param(request, "HTTP_ORIGIN");
    if (!*origin || g_ascii_strcasecmp(origin, settings_address()) == 0 ||
        is_own_loopback(request, origin))
        return true;
    return fail(error, APP_ERROR_FORBIDDEN, "A web page may call this only from %s.",
                settings_address());
}

/* expected is NULL for a header that this request does not need. */
static bool mirrors(const Request *request, const char *param, const char *expected)
{
    g_autofree char *value = mcp_header_decode(request_param(request, param));
    return !expected || g_strcmp0(value, expected) == 0;
}

static const char *find_mismatch(const Request *request, const char *version)
{
    if (!mirrors(request, "HTTP_MCP_PROTOCOL_VERSION", version))
        return "The MCP-Protocol-Version header must be the version in _meta.";
    if (!mirrors(request, "HTTP_MCP_METHOD", request_text(request, "method")))
        return "The Mcp-Method header must be the request's method.";
    if (!mirrors(request, "HTTP_MCP_NAME", mcp_request_name(request->input)))
        return "The Mcp-Name header must be the name in params.";
    return NULL;
}

static json_t *refuse_version(const json_t *id, const char *version)
{
    g_autofree char *requested = text_from_bytes(version, strlen(version));
    return mcp_error(id, MCP_UNSUPPORTED_VERSION, "Covey does not speak that version of MCP.",
                     json_pack("{s:o, s:s}", "supported", mcp_versions(), "requested", requested));
}

json_t *check_metadata(const Request *request)
{
    const json_t *id = json_object_get(request->input, "id");
    const char *in_body = mcp_request_version(request->input);
    const char *mismatch = in_body ? find_mismatch(request, in_body) : NULL;
    if (mismatch)
        return mcp_error(id, MCP_HEADER_MISMATCH, mismatch, NULL);

    /* Early clients send no header, and `initialize` settles the version for itself. */
    const char *version = request_param(request, "HTTP_MCP_PROTOCOL_VERSION");
    if (!in_body && (!*version || json_has_text(request->input, "method", "initialize")))
        return NULL;
    if (mcp_is_legacy_version(version))
        return NULL;
    if (!g_str_equal(version, MCP_MODERN_VERSION))
        return refuse_version(id, version);

    const json_t *meta = json_object_get(json_object_get(request->input, "params"), "_meta");
    const json_t *capabilities = json_object_get(meta, MCP_META_CAPABILITIES);
    if (in_body && json_is_object(capabilities))
        return NULL;
    return mcp_error(id, MCP_INVALID_PARAMS,
                     "params._meta needs " MCP_META_VERSION " and " MCP_META_CAPABILITIES ".",
                     NULL);
}
