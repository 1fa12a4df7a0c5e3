#include "services/storage/ollama/server.h"

#include "common/slots.h"
#include "common/text.h"

enum {
    MAX_AT_ONCE = 6, /* of the calls that hold a request's thread */
    ANSWER_MS = 15 * 1000,
    PULL_SILENCE_MS = 30 * 60 * 1000, /* it says nothing while it checks a large model's digest */
    PULL_GATHER_MS = 500,
    MAX_ANSWER_BYTES = 4 * MIB,
    ERROR_CHARS = 500,
};

#define PART "[A-Za-z0-9_][A-Za-z0-9_.-]{0,79}"

static const char *skip(const char *text, const char *start)
{
    return g_ascii_strncasecmp(text, start, strlen(start)) == 0 ? text + strlen(start) : text;
}

char *ollama_name(const char *typed, GError **error)
{
    g_autofree char *line = text_summary(typed, MAX_ANSWER_BYTES);
    const char *name = skip(skip(line, "ollama run "), "ollama pull ");
    name = skip(skip(name, "registry.ollama.ai/"), "library/");
    if (!g_regex_match_simple("^((" PART "(:[0-9]+)?/)?" PART "/)?" PART "(:" PART ")?$", name, 0,
                              0))
        return fail_null(
            error, APP_ERROR_INVALID,
            "model must be a name from Ollama's library, such as llama3.2 or qwen3:8b.");
    return g_strconcat(name, strchr(strrchr(name, '/') ?: name, ':') ? NULL : ":latest", NULL);
}

bool ollama_fail(const json_t *answer, GError **error)
{
    const char *reason = json_get_text(answer, "error");
    if (!reason)
        return fail(
            error, APP_ERROR_UPSTREAM,
            "The server does not answer as Ollama does. Check the provider's address and key.");
    g_autofree char *shown = text_summary(reason, ERROR_CHARS);
    return fail(error, APP_ERROR_UPSTREAM, "Ollama says: %s%s", shown,
                g_str_has_suffix(shown, "manifest: file does not exist")
                    ? ". Its library has no model with that name and tag."
                    : "");
}

/* request has the method and the limits. model may be NULL. */
static HttpTransfer *start(const Endpoint *endpoint, const char *path, const char *model,
                           HttpRequest request, Cancel *cancel)
{
    size_t root = strlen(endpoint->base_url) -
                  (g_str_has_suffix(endpoint->base_url, "/v1") ? strlen("/v1") : 0);
    g_autofree char *url = g_strdup_printf("%.*s%s", (int)root, endpoint->base_url, path);
    g_autofree char *key =
        endpoint->api_key ? g_strconcat("Authorization: Bearer ", endpoint->api_key, NULL) : NULL;
    json_auto_t *fields = model ? json_pack("{s:s}", "model", model) : NULL;
    g_autoptr(GBytes) body = json_format_bytes(fields);

    request.url = url;
    request.headers = (const char *[]){ "Content-Type: application/json", key, NULL };
    request.body = body;
    request.public_only = endpoint->public_only;
    return http_start(&request, cancel);
}

/* Returns the answer, as JSON's null if it is none. */
static json_t *ask(const Endpoint *endpoint, const char *method, const char *path,
                   const char *model, int *status, GError **error)
{
    static Slots waiting = { .most = MAX_AT_ONCE };
    g_autoptr(Slot) slot = slot_take(&waiting);
    if (!slot)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "At most %d Ollama servers can be asked at once.", MAX_AT_ONCE);

    const HttpRequest request = { .method = method,
                                  .max_bytes = MAX_ANSWER_BYTES,
                                  .total_ms = ANSWER_MS };
    g_autoptr(HttpTransfer) transfer = start(endpoint, path, model, request, NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    if (!http_read_all(transfer, body, error))
        return NULL;
    *status = http_status(transfer);
    return json_parse(body->str, body->len, NULL) ?: json_null();
}

json_t *ollama_list(const Endpoint *endpoint, GError **error)
{
    int status = 0;
    json_auto_t *answer = ask(endpoint, "GET", "/api/tags", NULL, &status, error);
    const json_t *listed = json_object_get(answer, "models");
    if (!answer || (!listed && !ollama_fail(answer, error)))
        return NULL;

    json_t *models = json_array();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *model = json_array_get(listed, i);
        const json_t *details = json_object_get(model, "details");
        if (json_get_text(model, "name"))
            json_array_append_new(
                models, json_pack("{s:s, s:I, s:s, s:s}", "model", json_get_text(model, "name"),
                                  "bytes", (json_int_t)json_get_int(model, "size"), "parameters",
                                  json_get_text(details, "parameter_size") ?: "", "quantization",
                                  json_get_text(details, "quantization_level") ?: ""));
    }
    return models;
}

bool ollama_remove(const Endpoint *endpoint, const char *model, GError **error)
{
    int status = 0;
    json_auto_t *answer = ask(endpoint, "DELETE", "/api/delete", model, &status, error);
    if (status == 404 && json_get_text(answer, "error"))
        return fail(error, APP_ERROR_NOT_FOUND, "The server has no model %s.", model);
    return answer && (status == 200 || ollama_fail(answer, error));
}

HttpTransfer *ollama_pull(const Endpoint *endpoint, const char *model, Cancel *cancel)
{
    const HttpRequest request = { .method = "POST",
                                  .silence_ms = PULL_SILENCE_MS,
                                  .gather_ms = PULL_GATHER_MS };
    return start(endpoint, "/api/pull", model, request, cancel);
}
