#include "services/storage/knowledge/fetch.h"

#include "common/sandbox/parse.h"
#include "common/text.h"
#include "common/web/redirect.h"
#include "common/web/url.h"

enum { FETCH_MS = 2 * 60 * 1000, SILENCE_MS = 30 * 1000, MAX_NAME_CHARS = 200 };

typedef struct {
    Original *original;
    Cancel *cancel;
    int64_t deadline;
} Fetch;

void original_clear(Original *original)
{
    g_bytes_unref(original->content);
    g_free(original->name);
    g_free(original->content_type);
    g_free(original->url);
}

static bool explain(GUri *url, const GError *cause, GError **error)
{
    g_autofree char *origin = url_origin(url);
    if (error_is(cause, APP_ERROR_FORBIDDEN))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "%s is not on the public internet, so Covey may not fetch from it.", origin);
    if (error_is(cause, APP_ERROR_TOO_LARGE))
        return fail(error, APP_ERROR_TOO_LARGE, "It is over %d MiB.", PARSE_MAX_FILE_MIB);
    return fail(error, (AppError)cause->code, "%s: %s", origin, cause->message);
}

static bool get(GUri *url, void *data, char **target, GError **error)
{
    const Fetch *fetch = data;
    g_autofree char *address = url_format(url);
    const HttpRequest request = {
        .method = "GET",
        .url = address,
        .public_only = true,
        .compressed = true,
        .max_bytes = PARSE_MAX_FILE_BYTES,
        .silence_ms = SILENCE_MS,
        .total_ms = MAX(time_left_ms(fetch->deadline), 1),
    };
    g_autoptr(HttpTransfer) transfer = http_start(&request, fetch->cancel);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    if (!http_read_all(transfer, body, &cause))
        return explain(url, cause, error);

    *target = g_strdup(redirect_target(transfer));
    if (*target)
        return true;
    if (http_status(transfer) >= 300)
        return fail(error, APP_ERROR_UPSTREAM, "The site answered with HTTP %d.",
                    http_status(transfer));

    const char *type = http_header(transfer, "content-type") ?: "";
    fetch->original->content_type = text_from_bytes(type, strnlen(type, MAX_NAME_CHARS));
    fetch->original->content = g_string_free_to_bytes(g_steal_pointer(&body));
    fetch->original->url = g_steal_pointer(&address);
    return true;
}

static char *name_after(GUri *url)
{
    g_autofree char *last = g_path_get_basename(g_uri_get_path(url));
    g_autofree char *bytes = g_uri_unescape_string(last, NULL);
    if (!bytes || g_str_equal(bytes, "/") || g_str_equal(bytes, "."))
        return g_strdup(g_uri_get_host(url));
    g_autofree char *text = text_from_bytes(bytes, strlen(bytes));
    return text_summary(text, MAX_NAME_CHARS);
}

bool original_fetch(Original *original, const char *address, Cancel *cancel, GError **error)
{
    Fetch fetch = { original, cancel, time_after_ms(FETCH_MS) };
    g_autoptr(GUri) url = redirect_follow(address, get, &fetch, error);
    if (url)
        original->name = name_after(url);
    return url != NULL;
}
