/* web.c - Tools that reach the web. They run outside the sandbox, and only to public addresses. */
#include "common/fence.h"
#include "common/http.h"
#include "common/text.h"
#include "common/web/content.h"
#include "common/web/html.h"
#include "common/web/redirect.h"
#include "common/web/url.h"
#include "services/chat/tools/tables.h"
#include "services/chat/web/request.h"
#include "services/chat/web/search.h"

enum {
    MAX_CALL_MS = 60 * 1000,
    MAX_RESPONSE_BYTES = 5 * 1024 * 1024,
    MAX_BODY_CHARS = 1000 * 1000,
};

/* What helps with an API. The rest are noise, or credentials such as cookies. */
static const char *const shown_headers[] = { "content-type", "location",        "link",
                                             "etag",         "last-modified",   "retry-after",
                                             "allow",        "www-authenticate" };

/* One call's requests. Whatever they bring back passes the keyring before anyone sees it. */
typedef struct {
    const ToolCall *call;
    Keyring *keyring;
    int64_t deadline;
    HttpTransfer *transfer; /* the latest request's, like body */
    GString *body;
} Visit;

static int64_t allowed_ms(const ToolCall *call)
{
    return MIN(call->max_ms, MAX_CALL_MS);
}

static Keyring *load_secrets(const ToolCall *call, GError **error)
{
    return call->shared ? keyring_new() : keyring_load(call->db, call->run->owner.text, error);
}

static bool visit_begin(Visit *visit, const ToolCall *call, GError **error)
{
    visit->call = call;
    visit->deadline = time_after_ms(allowed_ms(call));
    visit->body = g_string_new(NULL);
    visit->keyring = load_secrets(call, error);
    return visit->keyring != NULL;
}

static void visit_clear(Visit *visit)
{
    g_clear_pointer(&visit->keyring, keyring_free);
    http_free(visit->transfer);
    if (visit->body)
        g_string_free(visit->body, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_clear)

static char *scrubbed(const Visit *visit, const char *text)
{
    GString *copy = g_string_new(text);
    keyring_scrub(visit->keyring, copy);
    return g_string_free(copy, false);
}

static bool visit_send(Visit *visit, const WebRequest *web, GError **error)
{
    g_autofree char *url = url_format(web->url);
    const HttpRequest request = {
        .method = web->method,
        .url = url,
        .headers = (const char *const *)web->headers,
        .body = web->body,
        .public_only = true,
        .once = web->body != NULL, /* it changes something */
        .compressed = true,
        .max_bytes = MAX_RESPONSE_BYTES,
        .total_ms = MAX(time_left_ms(visit->deadline), 1),
    };
    keyring_visit(visit->keyring, web->url);
    http_free(visit->transfer);
    visit->transfer = http_start(&request, visit->call->cancel);

    /* Part of a body is never used, because it could end in part of a secret. */
    g_autoptr(GError) cause = NULL;
    if (!http_read_all(visit->transfer, g_string_truncate(visit->body, 0), &cause)) {
        g_autofree char *origin = url_origin(web->url);
        g_autofree char *message = g_strdup_printf(
            "%s: %s", origin,
            error_is(cause, APP_ERROR_FORBIDDEN)
                ? "That address is not on the public internet, so agents may not reach it."
                : cause->message);
        g_autofree char *safe = scrubbed(visit, message);
        return fail(error, (AppError)cause->code, "%s", safe);
    }
    /* Before decoding, which could change a value beyond recognition. */
    keyring_scrub(visit->keyring, visit->body);
    return true;
}

static void append_body(GString *out, const Visit *visit, GUri *page)
{
    const char *type = http_header(visit->transfer, "content-type");
    g_autofree char *text = content_decode(visit->body, type);
    g_autofree char *readable =
        text && page && content_is_html(type) ? html_to_text(text, page) : NULL;
    if (text)
        g_string_append(out, readable ? readable : text);
    else
        g_string_append_printf(out, "[%zu bytes of %s, which is not text.]", visit->body->len,
                               type ? type : "unknown type");
}

static void report(const Visit *visit, const char *url, GString *content, ToolResult *result)
{
    int status = http_status(visit->transfer);
    g_autofree char *safe_url = scrubbed(visit, url);
    json_object_update_new(result->details,
                           json_pack("{s:s, s:i}", "url", safe_url, "status", status));

    keyring_scrub(visit->keyring, content);
    g_string_append_printf(result->text, "HTTP %d\n", status);
    fence_append(result->text, content->str);
}

static bool visit_page(GUri *url, void *data, char **target, GError **error)
{
    static char *headers[] = { "Accept: text/markdown, text/html;q=0.9, */*;q=0.8", NULL };
    Visit *visit = data;
    if (!visit_send(visit, &(WebRequest){ .method = "GET", .url = url, .headers = headers }, error))
        return false;

    /* A host must not be able to pass on a secret that it was once sent. */
    const char *location = redirect_target(visit->transfer);
    *target = location ? scrubbed(visit, location) : NULL;
    return true;
}

static bool web_fetch(const ToolCall *call, ToolResult *result, GError **error)
{
    const char *address = tool_text(call, "url");
    if (strstr(address, PLACEHOLDER_START))
        return fail(error, APP_ERROR_INVALID, "Only the tool http_request can use a secret.");

    g_auto(Visit) visit = { 0 };
    g_autoptr(GUri) url = visit_begin(&visit, call, error)
                              ? redirect_follow(address, visit_page, &visit, error)
                              : NULL;
    if (!url)
        return false;

    g_autofree char *final_address = url_format(url);
    g_autoptr(GString) content = g_string_new(NULL);
    g_string_printf(content, "URL: %s\n\n", final_address);
    append_body(content, &visit, url);
    report(&visit, final_address, content, result);
    return http_status(visit.transfer) < 400 ||
           fail(error, APP_ERROR_UPSTREAM, "The site did not give the page.");
}

/* Redirects are shown and not followed: the person approved this request and no other. */
static bool http_request(const ToolCall *call, ToolResult *result, GError **error)
{
    g_auto(Visit) visit = { 0 };
    g_auto(WebRequest) request = { 0 };
    if (!visit_begin(&visit, call, error) ||
        !web_request_build(&request, call->arguments, visit.keyring, error) ||
        !visit_send(&visit, &request, error))
        return false;

    g_autoptr(GString) content = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shown_headers); i++) {
        const char *value = http_header(visit.transfer, shown_headers[i]);
        if (value)
            g_string_append_printf(content, "%s: %s\n", shown_headers[i], value);
    }
    append_body(g_string_append_c(content, '\n'), &visit, NULL);
    report(&visit, tool_text(call, "url"), content, result);
    return true;
}

static bool web_search(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(Keyring) keyring = load_secrets(call, error);
    g_autofree char *results = keyring ? search_web(call->db, keyring, tool_text(call, "query"),
                                                    allowed_ms(call), call->cancel, error)
                                       : NULL;
    if (results)
        fence_append(result->text, *results ? results : "No results.");
    return results != NULL;
}

const Tool web_tools[] = {
    {
        .name = "web_fetch",
        .description =
            "Read a public web page as text. For APIs, or to use the person's secrets, find http_request.",
        .input = SHAPE({ "url", FIELD_TEXT, .max = URL_MAX_BYTES }),
        .effect = TOOL_READS,
        .listed = true,
        .run = web_fetch,
    },
    {
        .name = "web_search",
        .description = "Search the web. Gives titles, addresses and snippets.",
        .input = SHAPE({ "query", FIELD_LINE, .max = MAX_QUERY_CHARS }),
        .effect = TOOL_READS,
        .listed = true,
        .run = web_search,
    },
    {
        .name = "http_request",
        .description =
            "Send an HTTP request to a public API. To use one of the person's secrets (a key or token), write "
            "{{secret:NAME}} in the path, query, a header or the body; secrets_list gives their names and hosts. "
            "You never see a value. Redirects are not followed.",
        .input = SHAPE(
            { "method", FIELD_TEXT, .choices = "GET HEAD POST PUT PATCH DELETE OPTIONS" },
            { "url", FIELD_TEXT, .max = URL_MAX_BYTES },
            { "headers", FIELD_TEXT, .map = true, .optional = true },
            { "body", FIELD_TEXT, .optional = true, .max = MAX_BODY_CHARS,
              .about = "Sent as JSON if it is that, or as a form, unless Content-Type is given." }),
        .effect = TOOL_OUTSIDE,
        .run = http_request,
    },
    { 0 },
};
