#include "services/chat/web/request.h"

#include "common/text.h"
#include "common/web/content.h"
#include "common/web/url.h"

#define FORM_TYPE "application/x-www-form-urlencoded"

enum { MAX_HEADERS = 50, MAX_HEADER_BYTES = 16 * 1024 };

/* These would send a secret to another site on the same server, change where the request ends,
 * or bring back a body, or part of one, in which secrets cannot be found. */
static const char *const reserved_headers[] = {
    "host", "content-length", "transfer-encoding", "connection", "upgrade",
    "te",   "expect",         "accept-encoding",   "range",      NULL,
};

void web_request_clear(WebRequest *request)
{
    g_clear_pointer(&request->url, g_uri_unref);
    g_clear_pointer(&request->headers, g_strfreev);
    g_clear_pointer(&request->body, g_bytes_unref);
}

/* The host is settled before any secret goes in, and a placeholder is no valid host. */
static GUri *build_url(const char *text, const Keyring *keyring, GError **error)
{
    g_autoptr(GUri) url = url_parse(text, NULL, error);
    if (!url) {
        if (strstr(text, PLACEHOLDER_START))
            g_prefix_error(error, "A secret may stand only in the path or query. ");
        return NULL;
    }

    g_autofree char *written = g_uri_to_string(url);
    g_autofree char *filled = keyring_fill(keyring, url, written, ESCAPE_URL, error);
    return filled ? url_parse(filled, NULL, error) : NULL;
}

static bool check_header_name(const char *name, GError **error)
{
    static const char allowed[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.";
    if (!*name || name[strspn(name, allowed)] != '\0')
        return fail(error, APP_ERROR_INVALID,
                    "A header's name may hold only letters, digits, -, _ and dots.");

    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_strv_contains(reserved_headers, lower))
        return fail(error, APP_ERROR_INVALID,
                    "Leave out the header %s, which Covey does not allow.", name);
    return true;
}

static bool is_header_value(const char *value)
{
    for (const char *c = value; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\t')
            return false;
    return !text_is_blank(value) && strlen(value) <= MAX_HEADER_BYTES;
}

static char *build_header(const char *name, const char *value, GUri *url, const Keyring *keyring,
                          GError **error)
{
    if (!check_header_name(name, error))
        return NULL;
    g_autofree char *filled = keyring_fill(keyring, url, value, ESCAPE_NONE, error);
    if (filled && !is_header_value(filled))
        return fail_null(error, APP_ERROR_INVALID,
                         "The header %s must be one line of at most %d bytes, and not blank.", name,
                         MAX_HEADER_BYTES);
    return filled ? g_strconcat(name, ": ", filled, NULL) : NULL;
}

static const char *given_type(json_t *headers)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (headers, name, value)
        if (g_ascii_strcasecmp(name, "content-type") == 0)
            return json_string_value(value);
    return NULL;
}

static const char *likely_type(const char *body)
{
    json_auto_t *parsed = json_parse(body, strlen(body), NULL);
    return json_is_object(parsed) || json_is_array(parsed) ? "application/json" : FORM_TYPE;
}

static GStrv build_headers(json_t *headers, const char *added_type, GUri *url,
                           const Keyring *keyring, GError **error)
{
    if (json_object_size(headers) > MAX_HEADERS)
        return fail_null(error, APP_ERROR_TOO_MANY, "A request may have %d headers.", MAX_HEADERS);

    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (headers, name, value) {
        g_autofree char *line = build_header(name, json_string_value(value), url, keyring, error);
        if (!line)
            return NULL;
        g_strv_builder_add(lines, line);
    }
    if (added_type) {
        g_autofree char *line = g_strconcat("Content-Type: ", added_type, NULL);
        g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}

static GBytes *build_body(const char *body, const char *content_type, GUri *url,
                          const Keyring *keyring, GError **error)
{
    g_autofree char *type = content_media_type(content_type);
    Escape escape = ESCAPE_NONE;
    if (g_str_has_suffix(type, "json"))
        escape = ESCAPE_JSON;
    else if (g_str_equal(type, FORM_TYPE))
        escape = ESCAPE_URL;

    char *filled = keyring_fill(keyring, url, body, escape, error);
    return filled ? g_bytes_new_take(filled, strlen(filled)) : NULL;
}

bool web_request_build(WebRequest *request, const json_t *arguments, const Keyring *keyring,
                       GError **error)
{
    request->method = json_get_text(arguments, "method");
    const char *body = json_get_text(arguments, "body");
    body = body ? body : "";
    bool only_reads = g_str_equal(request->method, "GET") || g_str_equal(request->method, "HEAD");
    if (only_reads && *body)
        return fail(error, APP_ERROR_INVALID, "%s takes no body.", request->method);

    request->url = build_url(json_get_text(arguments, "url"), keyring, error);
    if (!request->url)
        return false;

    json_t *headers = json_object_get(arguments, "headers");
    const char *type = given_type(headers);
    const char *added_type = *body && !type ? likely_type(body) : NULL;
    request->headers = build_headers(headers, added_type, request->url, keyring, error);
    if (!request->headers || only_reads)
        return request->headers != NULL;

    request->body = build_body(body, type ? type : added_type, request->url, keyring, error);
    return request->body != NULL;
}
