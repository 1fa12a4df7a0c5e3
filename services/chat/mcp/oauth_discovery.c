#include "services/chat/mcp/oauth_discovery.h"

#include "common/http.h"
#include "common/mcp/protocol.h"
#include "common/web/url.h"
#include "services/chat/mcp/oauth_challenge.h"

#define RESOURCE_DOCUMENT "/.well-known/oauth-protected-resource"
#define OAUTH_DOCUMENT "/.well-known/oauth-authorization-server"
#define OPENID_DOCUMENT "/.well-known/openid-configuration"

enum { PROBE_MS = 10000, MAX_PROBE_BYTES = 1024 * 1024 };

/* An address, as the two parts between which a well-known name goes. */
typedef struct {
    char *origin;
    char *path; /* with no slash at the end */
} Parts;

static void parts_clear(Parts *parts)
{
    g_free(parts->origin);
    g_free(parts->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

/* Both are "" if it is no address. */
static Parts split(const char *text)
{
    g_autoptr(GUri) url = url_parse(text, NULL, NULL);
    if (!url)
        return (Parts){ g_strdup(""), g_strdup("") };
    g_autofree char *origin = url_origin(url);
    const char *path = g_uri_get_path(url);
    return (Parts){ url_clean_origin(origin),
                    g_strndup(path, strlen(path) - g_str_has_suffix(path, "/")) };
}

bool authority_is_filtered(const OAuthParty *party, const char *url)
{
    g_autoptr(GUri) server = url_parse(party->url, NULL, NULL);
    g_autoptr(GUri) other = url_parse(url, NULL, NULL);
    return party->public_only || !server || !other ||
           !g_str_equal(g_uri_get_host(server), g_uri_get_host(other));
}

/* The address as it will be sent to, or NULL. */
static char *check_address(const OAuthParty *party, const char *text, const char *what,
                           GError **error)
{
    g_autoptr(GUri) url = text ? url_parse(text, NULL, NULL) : NULL;
    if (!url)
        return fail_null(error, APP_ERROR_UPSTREAM, "The server names no usable %s.", what);
    if (g_str_has_prefix(party->url, "https:") && !g_str_equal(g_uri_get_scheme(url), "https"))
        return fail_null(error, APP_ERROR_UPSTREAM, "The server's %s must use https.", what);
    return url_format(url);
}

/* Sets challenge, to be freed, if the server refuses a stranger; to "" if it does not say how. */
static bool probe(const OAuthParty *party, char **challenge, GError **error)
{
    json_auto_t *message = mcp_request(1, "tools/list", NULL);
    g_autoptr(GBytes) body = json_format_bytes(message);
    const HttpRequest request = {
        .method = "POST",
        .url = party->url,
        .headers = (const char *const[]){ "Content-Type: application/json",
                                          "Accept: application/json, text/event-stream", NULL },
        .body = body,
        .public_only = party->public_only,
        .max_bytes = MAX_PROBE_BYTES,
        .total_ms = PROBE_MS,
    };
    g_autoptr(HttpTransfer) transfer = http_start(&request, NULL);
    g_autoptr(GString) answer = g_string_new(NULL);
    if (http_read(transfer, answer, error) < 0)
        return false;
    if (http_status(transfer) == 401)
        *challenge = g_strdup(http_header(transfer, "www-authenticate") ?: "");
    return true;
}

/* The first document with that member, or JSON null if there is none. Being unable to ask is a
 * failure, since it does not show that there is none. */
static json_t *fetch_first(const OAuthParty *party, char **urls, const char *member, GError **error)
{
    for (; *urls; urls++) {
        const ProviderCall call = { *urls, .public_only = authority_is_filtered(party, *urls) };
        g_autoptr(GError) cause = NULL;
        int status = 0;
        json_auto_t *document = oauth_call(&call, &status, &cause);
        if (json_object_get(document, member))
            return g_steal_pointer(&document);
        if (cause && (status == 0 || status >= 500)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
    return json_null();
}

/* RFC 9728. */
static json_t *fetch_resource(const OAuthParty *party, const char *challenge, GError **error)
{
    g_autofree char *named = challenge_parameter(challenge, "resource_metadata");
    g_autofree char *url = named ? check_address(party, named, "resource_metadata", error) : NULL;
    if (named && !url)
        return NULL;

    g_auto(Parts) server = split(party->url);
    g_autofree char *at_path = g_strconcat(server.origin, RESOURCE_DOCUMENT, server.path, NULL);
    g_autofree char *at_root = g_strconcat(server.origin, RESOURCE_DOCUMENT, NULL);
    char *urls[] = { url, at_path, *server.path ? at_root : NULL, NULL };
    return fetch_first(party, url ? urls : urls + 1, "authorization_servers", error);
}

/* A server that could name any resource could collect tokens that are meant for another. */
static bool covers(const char *resource, const char *url)
{
    g_auto(Parts) outer = split(resource ?: "");
    g_auto(Parts) inner = split(url);
    size_t length = strlen(outer.path);
    return g_str_equal(outer.origin, inner.origin) && g_str_has_prefix(inner.path, outer.path) &&
           (inner.path[length] == '\0' || inner.path[length] == '/');
}

/* RFC 8414, then OpenID's two forms. */
static json_t *fetch_metadata(const OAuthParty *party, const char *issuer, GError **error)
{
    g_autofree char *url = check_address(party, issuer, "authorization server", error);
    if (!url)
        return NULL;
    g_auto(Parts) at = split(url);
    g_autofree char *oauth = g_strconcat(at.origin, OAUTH_DOCUMENT, at.path, NULL);
    g_autofree char *openid = g_strconcat(at.origin, OPENID_DOCUMENT, at.path, NULL);
    g_autofree char *appended = g_strconcat(at.origin, at.path, OPENID_DOCUMENT, NULL);
    return fetch_first(party, (char *[]){ oauth, openid, *at.path ? appended : NULL, NULL },
                       "token_endpoint", error);
}

/* Servers in use disagree with their own metadata about a slash at the end. */
static bool is_same_issuer(const char *named, const char *expected)
{
    g_auto(Parts) a = split(named ?: "");
    g_auto(Parts) b = split(expected);
    return g_str_equal(a.origin, b.origin) && g_str_equal(a.path, b.path);
}

static bool follow_resource(const OAuthParty *party, const json_t *resource, Authority *authority,
                            GError **error)
{
    if (!covers(json_get_text(resource, "resource"), party->url))
        return fail(error, APP_ERROR_UPSTREAM,
                    "The server asks for a token that is meant for another address.");
    authority->resource = g_strdup(json_get_text(resource, "resource"));

    const char *issuer =
        json_string_value(json_array_get(json_object_get(resource, "authorization_servers"), 0));
    authority->metadata = fetch_metadata(party, issuer, error);
    if (json_is_null(authority->metadata))
        return fail(error, APP_ERROR_UPSTREAM, "The authorization server publishes no metadata.");
    if (!authority->metadata)
        return false;
    return is_same_issuer(json_get_text(authority->metadata, "issuer"), issuer) ||
           fail(error, APP_ERROR_UPSTREAM, "The authorization server claims to be another issuer.");
}

/* In revision 2025-03-26, which requires PKCE, a server is its own authority. */
static bool follow_origin(const OAuthParty *party, Authority *authority, GError **error)
{
    g_auto(Parts) server = split(party->url);
    const char *origin = server.origin;
    authority->resource = g_strconcat(origin, server.path, NULL);
    authority->metadata = fetch_metadata(party, origin, error);
    if (json_is_null(authority->metadata))
        authority->metadata = json_pack(
            "{s:s, s:s+, s:s+, s:s+, s:[s]}", "issuer", origin, "authorization_endpoint", origin,
            "/authorize", "token_endpoint", origin, "/token", "registration_endpoint", origin,
            "/register", "code_challenge_methods_supported", "S256");
    if (!authority->metadata)
        return false;
    return covers(origin, json_get_text(authority->metadata, "issuer") ?: "") ||
           fail(error, APP_ERROR_UPSTREAM, "The server claims to be another issuer.");
}

static bool check_endpoint(const OAuthParty *party, json_t *metadata, const char *name,
                           GError **error)
{
    g_autofree char *url = check_address(party, json_get_text(metadata, name), name, error);
    if (url)
        json_object_set_new(metadata, name, json_string(url));
    return url != NULL;
}

static bool check_metadata(const OAuthParty *party, json_t *metadata, GError **error)
{
    if (!json_list_has(json_object_get(metadata, "code_challenge_methods_supported"), "S256"))
        return fail(error, APP_ERROR_UPSTREAM,
                    "The authorization server does not offer PKCE with S256, which MCP requires.");
    return check_endpoint(party, metadata, "authorization_endpoint", error) &&
           check_endpoint(party, metadata, "token_endpoint", error) &&
           (!json_get_text(metadata, "registration_endpoint") ||
            check_endpoint(party, metadata, "registration_endpoint", error));
}

static void add_challenged(GString *scope, const char *challenge)
{
    g_autofree char *words = challenge_parameter(challenge, "scope");
    scopes_add(scope, words);
}

static void complete_scope(Authority *authority, const json_t *resource)
{
    const json_t *supported =
        authority->scope->len == 0 ? json_object_get(resource, "scopes_supported") : NULL;
    for (size_t i = 0; i < json_array_size(supported); i++)
        scopes_add(authority->scope, json_string_value(json_array_get(supported, i)));

    /* Alone, it would take the place of the authority's default scopes. */
    if (authority->scope->len > 0 &&
        json_list_has(json_object_get(authority->metadata, "scopes_supported"), "offline_access"))
        scopes_add(authority->scope, "offline_access");
}

bool authority_find(const OAuthParty *party, const char *challenge, const char *scope,
                    Authority *authority, GError **error)
{
    g_autofree char *fresh = NULL;
    if (!probe(party, &fresh, error))
        return false;
    json_auto_t *resource = fetch_resource(party, fresh ?: challenge, error);
    if (!resource)
        return false;
    if (json_is_null(resource) && !fresh && !challenge)
        return fail(error, APP_ERROR_CONFLICT, "This server does not ask for a login.");
    if (json_is_null(resource) ? !follow_origin(party, authority, error)
                               : !follow_resource(party, resource, authority, error))
        return false;

    authority->scope = g_string_new(scope);
    add_challenged(authority->scope, fresh);
    add_challenged(authority->scope, challenge);
    complete_scope(authority, resource);
    return check_metadata(party, authority->metadata, error);
}

void authority_clear(Authority *authority)
{
    json_decref(authority->metadata);
    g_free(authority->resource);
    if (authority->scope)
        g_string_free(authority->scope, true);
}
