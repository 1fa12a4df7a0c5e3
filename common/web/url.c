#include "common/web/url.h"

static const GUriFlags parse_flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;

/* GLib has already turned an international name into ASCII. */
static bool is_plain_host(const char *host)
{
    static const char name_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._";
    if (!host || !*host || strchr(host, '%'))
        return false;
    return host[strspn(host, name_characters)] == '\0' || g_hostname_is_ip_address(host);
}

GUri *url_resolve(const char *text, GUri *base)
{
    g_autoptr(GUri) url = g_uri_parse_relative(base, text, parse_flags, NULL);
    if (!url)
        return NULL;

    /* GLib reads some addresses, such as https://host;path, that it cannot write again. */
    const char *path = g_uri_get_path(url);
    bool is_whole = g_uri_get_host(url) ? !*path || *path == '/' : !g_str_has_prefix(path, "//");
    return is_whole ? g_steal_pointer(&url) : NULL;
}

GUri *url_parse(const char *text, GUri *base, GError **error)
{
    if (strlen(text) > URL_MAX_BYTES)
        return fail_null(error, APP_ERROR_INVALID, "The address is longer than %d bytes.",
                         URL_MAX_BYTES);

    g_autoptr(GUri) url = url_resolve(text, base);
    const char *scheme = url ? g_uri_get_scheme(url) : "";
    bool secure = g_str_equal(scheme, "https");
    if ((!secure && !g_str_equal(scheme, "http")) || !is_plain_host(g_uri_get_host(url)))
        return fail_null(error, APP_ERROR_INVALID,
                         "The address must look like https://example.com/page.");
    if (g_uri_get_userinfo(url))
        return fail_null(error, APP_ERROR_INVALID,
                         "The address may not hold a user name or password.");

    g_autofree char *host = g_ascii_strdown(g_uri_get_host(url), -1);
    int port = g_uri_get_port(url);
    const char *path = g_uri_get_path(url);
    return g_uri_build(parse_flags, scheme, NULL, host, port == (secure ? 443 : 80) ? -1 : port,
                       *path ? path : "/", g_uri_get_query(url), NULL);
}

char *url_format(GUri *url)
{
    g_autofree char *text = g_uri_to_string(url);
    return g_uri_escape_string(
        text,
        G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS "%",
        false);
}

static char *whole_origin(GUri *url)
{
    return g_uri_join(parse_flags, g_uri_get_scheme(url), NULL, g_uri_get_host(url),
                      g_uri_get_port(url), "", NULL, NULL);
}

char *url_origin(GUri *url)
{
    static const char implied[] = "https://";
    g_autofree char *origin = whole_origin(url);
    return g_strdup(g_str_has_prefix(origin, implied) ? origin + strlen(implied) : origin);
}

GUri *url_parse_origin(const char *text, GError **error)
{
    g_autofree char *typed = g_strstrip(g_strdup(text));
    g_autofree char *whole = g_strconcat(strstr(typed, "://") ? "" : "https://", typed, NULL);
    g_autoptr(GUri) url = url_parse(whole, NULL, NULL);
    if (!url || !g_str_equal(g_uri_get_path(url), "/") || g_uri_get_query(url))
        return fail_null(error, APP_ERROR_INVALID,
                         "A host must look like api.example.com, api.example.com:8443 or "
                         "http://example.com, with no path or wildcard.");
    return g_steal_pointer(&url);
}

char *url_clean_origin(const char *text)
{
    g_autoptr(GUri) url = url_parse_origin(text, NULL);
    return url ? whole_origin(url) : NULL;
}

bool url_is_loopback(GUri *url)
{
    static const char *const hosts[] = { "localhost", "127.0.0.1", "::1", NULL };
    return g_strv_contains(hosts, g_uri_get_host(url));
}
