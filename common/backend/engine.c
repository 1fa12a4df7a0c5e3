#include "common/backend/engine.h"

#include "common/error.h"
#include "common/internal.h"
#include "common/text.h"

enum { PATIENCE_MS = 20 * 1000, MAX_ANSWER_BYTES = 1024 * 1024, CAUSE_CHARS = 400 };

static void report_refusal(int status, const char *body, GError **error)
{
    json_auto_t *refusal = json_parse(body, strlen(body), NULL);
    g_autofree char *cause = text_summary(json_get_text(refusal, "message") ?: body, CAUSE_CHARS);
    AppError code = status == 409 ? APP_ERROR_CONFLICT : APP_ERROR_UPSTREAM;
    fail(error, status == 404 ? APP_ERROR_NOT_FOUND : code, "The engine answers %d: %s", status,
         cause);
}

static char *exchange(const Engine *engine, const char *method, const char *path, GBytes *body,
                      GError **error)
{
    const HttpRequest request = {
        .method = method,
        .headers = (const char *[]){ "Content-Type: application/json", NULL },
        .body = body,
        .trust = engine->trust,
        .max_bytes = MAX_ANSWER_BYTES,
        .total_ms = PATIENCE_MS,
    };
    g_autofree char *versioned = g_strconcat(engine->version, path, NULL);
    g_autoptr(HttpTransfer) transfer = internal_start(engine->url, versioned, request, NULL);
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!http_read_all(transfer, bytes, error)) {
        g_prefix_error(error, "The engine cannot be reached: ");
        return NULL;
    }
    g_autofree char *text = text_from_bytes(bytes->str, bytes->len);
    if (http_status(transfer) < 400) /* 304 says that a container already runs */
        return g_steal_pointer(&text);
    report_refusal(http_status(transfer), text, error);
    return NULL;
}

json_t *engine_call(const Engine *engine, const char *method, const char *path, const json_t *body,
                    GError **error)
{
    g_autoptr(GBytes) bytes = json_format_bytes(body);
    g_autofree char *text = exchange(engine, method, path, bytes, error);
    if (!text)
        return NULL;
    return *text ? json_parse(text, strlen(text), error) : json_null();
}

/* No one version suits both old engines and new ones, and paths without one are deprecated. */
bool engine_greet(Engine *engine, GError **error)
{
    json_auto_t *about = engine_call(engine, "GET", "/version", NULL, error);
    if (!about)
        return false;
    const char *version = json_get_text(about, "ApiVersion") ?: "";
    if (!g_regex_match_simple("^[0-9]{1,4}\\.[0-9]{1,4}\\z", version, 0, 0))
        return fail(error, APP_ERROR_UPSTREAM, "The engine names no version of Docker's API.");
    g_snprintf(engine->version, sizeof engine->version, "/v%s", version);
    return true;
}

char *engine_get_text(const Engine *engine, const char *path, GError **error)
{
    return exchange(engine, "GET", path, NULL, error);
}
