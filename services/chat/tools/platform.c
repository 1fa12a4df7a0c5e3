#include "services/chat/tools/platform.h"

#include "common/api/auth.h"
#include "common/internal.h"
#include "common/settings.h"
#include "common/text.h"

enum { TIMEOUT_MS = 60000, MAX_RESPONSE_BYTES = 16 * MIB };

static void append_query(GString *path, json_t *fields)
{
    char separator = '?';
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (fields, name, value) {
        g_autofree char *text = json_format_plain(value);
        g_string_append_printf(path, "%c%s=", separator, name);
        g_string_append_uri_escaped(path, text, NULL, false);
        separator = '&';
    }
}

static HttpTransfer *send_request(const PlatformRequest *call)
{
    const ToolEntry *entry = call->entry;
    json_auto_t *fields = json_copy((json_t *)call->arguments);
    g_autoptr(GString) path = g_string_new(entry->path);
    if (strchr(entry->path, '{')) {
        g_string_replace(path, "{id}", json_get_text(fields, "id"), 1);
        json_object_del(fields, "id");
    }

    g_autoptr(GBytes) body = NULL;
    if (g_str_equal(entry->method, "GET")) {
        append_query(path, fields);
    } else {
        body = json_format_bytes(fields);
    }

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)call->headers);
    g_strv_builder_add(builder, "Content-Type: application/json");
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    const HttpRequest request = {
        .method = entry->method,
        .headers = (const char *const *)headers,
        .body = body,
        .max_bytes = MAX_RESPONSE_BYTES,
        .total_ms = TIMEOUT_MS,
    };
    return internal_start(settings.internal_url, path->str, request, call->cancel);
}

bool platform_send(const PlatformRequest *call, GString *out, GError **error)
{
    g_autoptr(HttpTransfer) transfer = send_request(call);
    g_autoptr(GString) body = g_string_new(NULL);
    bool answered = http_read_all(transfer, body, error);
    if ((!answered || http_status(transfer) == 503) && call->entry->tool.effect != TOOL_READS)
        g_string_append(out, "The outcome is unknown. Check it before you repeat the call.");
    if (!answered)
        return false;

    if (http_status(transfer) >= 300) {
        json_auto_t *problem = json_parse(body->str, body->len, NULL);
        return fail(error, APP_ERROR_UPSTREAM, "%s",
                    json_get_text(problem, "detail") ?: "It failed.");
    }
    g_autofree char *text = text_from_bytes(body->str, body->len);
    g_string_append(out, *text ? text : "Done.");
    return true;
}

bool platform_call(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autofree char *token = auth_run_token(&call->run->id, &call->run->lease);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    const PlatformRequest request = { (const ToolEntry *)call->tool, call->arguments,
                                      (const char *const[]){ authorization, NULL }, call->cancel };
    return platform_send(&request, result->text, error);
}
