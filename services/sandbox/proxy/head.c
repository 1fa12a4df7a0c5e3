#include "services/sandbox/proxy/head.h"

#include "common/error.h"

#define HTTP "http://"

void head_clear(Head *head)
{
    g_free(head->host);
    if (head->forward)
        g_string_free(head->forward, true);
}

static bool is_visible(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isgraph(*at))
            return false;
    return *text != '\0';
}

static bool starts_with(const char *text, const char *prefix)
{
    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool parse_authority(const char *authority, int default_port, Head *head, GError **error)
{
    g_autofree char *url = g_strconcat(HTTP, authority, NULL);
    if (strpbrk(authority, "/?#@%") ||
        !g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &head->host, &head->port, NULL) ||
        !is_visible(head->host))
        return fail(error, APP_ERROR_MALFORMED, "The address has no valid host.");
    if (head->port < 0)
        head->port = default_port;
    return head->port > 0 || fail(error, APP_ERROR_MALFORMED, "The address has no valid port.");
}

static bool is_for_proxy(const char *header)
{
    return starts_with(header, "Proxy-") || starts_with(header, "Connection:") ||
           starts_with(header, "Keep-Alive:");
}

/* The connection serves this one request, since the client's next may be for another host. */
static bool parse_plain(char **words, char **headers, Head *head, GError **error)
{
    if (!starts_with(words[1], HTTP))
        return fail(error, APP_ERROR_MALFORMED, "Send CONNECT, or a whole http:// address.");
    const char *start = words[1] + strlen(HTTP);
    const char *path = start + strcspn(start, "/?");
    g_autofree char *authority = g_strndup(start, (size_t)(path - start));
    if (!parse_authority(authority, 80, head, error))
        return false;

    head->forward = g_string_new(NULL);
    g_string_printf(head->forward, "%s %s%s %s\r\n", words[0], *path == '/' ? "" : "/", path,
                    words[2]);
    for (char **header = headers; *header; header++)
        if (!is_for_proxy(*header))
            g_string_append_printf(head->forward, "%s\r\n", *header);
    g_string_append(head->forward, "Connection: close" HEAD_END);
    return true;
}

bool head_parse(const char *bytes, size_t length, Head *head, GError **error)
{
    g_autofree char *text = g_strndup(bytes, length);
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    g_auto(GStrv) words = g_strsplit(lines[0] ? lines[0] : "", " ", 4);
    if (strlen(text) != length || g_strv_length(words) != 3 || !is_visible(words[0]) ||
        !is_visible(words[1]) || !is_visible(words[2]) || !g_str_has_prefix(words[2], "HTTP/1."))
        return fail(error, APP_ERROR_MALFORMED, "The request is not HTTP/1.");

    return g_str_equal(words[0], "CONNECT") ? parse_authority(words[1], 0, head, error)
                                            : parse_plain(words, lines + 1, head, error);
}
