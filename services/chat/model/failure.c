#include "services/chat/model/failure.h"

#include "common/error.h"
#include "common/text.h"

GQuark model_error_quark(void)
{
    return g_quark_from_static_string("covey-model-error");
}

#define WIDEN_OLLAMA                                                                               \
    " Ollama's is often only 4,096 tokens: raise the model's context window on its provider's page."
#define NO_CREDIT                                                                                  \
    "The provider account is out of credit, or at its spending limit. See to that on the provider's site, or choose another model."
#define FILTERED_ADVICE "under its content rules. Reword the message, or choose another model."

enum { MAX_QUOTE_CHARS = 300, MIN_KEY_LENGTH = 4 };

/* A cause is known by a range of statuses, or by a phrase under any status. */
typedef struct {
    int first_status;
    int last_status;
    const char *phrases[24];
    ModelError code;
    const char *advice;
} Cause;

/* The first that fits is taken. */
static const Cause causes[] = {
    { 402,
      402,
      { "insufficient_quota", "credit balance", "billing_error", "billing_hard_limit",
        "spend_limit", "API usage limits" },
      MODEL_ERROR_REFUSED,
      NO_CREDIT },
    { 412, 412, { NULL }, MODEL_ERROR_REFUSED, NO_CREDIT }, /* Requesty's spending limit */
    { 429,
      429,
      { NULL },
      MODEL_ERROR_TRANSIENT,
      "The provider's rate limit was reached. Wait a little, then try again." },
    { 413,
      413,
      { "context_length_exceeded",
        "prompt is too long",
        "prompt too long",
        "maximum context length",
        "exceed_context_size",
        "context window",
        "maximum prompt length",
        "exceeds the maximum number of tokens",
        "greater than the context length",
        "exceeds the context length",
        "longer than the context length",
        "longer than the model's context",
        "exceeds the available context",
        "exceed context limit",
        "maximum context limit",
        "input is too long",
        "`max_new_tokens` must be",
        "less than the context length",
        "larger context length",
        "cannot truncate prompt",
        "maximum model length",
        "context length is only" },
      MODEL_ERROR_OVERFLOW,
      "The conversation is too long for this model. Shorten the message, start a new chat or choose a model with a larger context." },
    /* Groq says this with a 400, though the fault is in what the model wrote. */
    { 0,
      -1,
      { "tool_use_failed" },
      MODEL_ERROR_TRANSIENT,
      "The model wrote a tool call that its provider could not read. Try again." },
    /* Local servers say this with a 500, though trying again cannot help. */
    { 415,
      415,
      { "input is not supported", "image input" },
      MODEL_ERROR_REJECTED,
      "This model cannot read that kind of attachment. Send the message without it, or choose another model." },
    /* OpenRouter says this with a 403, though the key is good. */
    { 0,
      -1,
      { "input was flagged", "content_policy_violation", "request blocked:" },
      MODEL_ERROR_REJECTED,
      "The provider refused the request " FILTERED_ADVICE },
    { 401,
      401,
      { "invalid_api_key", "api key not valid", "incorrect api key", "valid api key",
        "api key expired" },
      MODEL_ERROR_REFUSED,
      "The provider did not accept the API key. Check the key in the provider's settings." },
    { 403,
      403,
      { "location is not supported" },
      MODEL_ERROR_REFUSED,
      "The provider denied access. Check that the API key may use this model." },
    { 404,
      405,
      { "model_not_found", "model_decommissioned", "invalid model", "not a valid model",
        "model not exist" },
      MODEL_ERROR_REFUSED,
      "The provider has no such model or address. Check the model's name, and the address, which often ends in /v1." },
    { 408,
      409,
      { NULL },
      MODEL_ERROR_TRANSIENT,
      "The provider could not take the request just now. Try again." },
    { 500,
      599,
      { NULL },
      MODEL_ERROR_TRANSIENT,
      "The provider is overloaded or has a fault. Try again in a moment." },
    { 400,
      499,
      { NULL },
      MODEL_ERROR_REJECTED,
      "The provider rejected the request. Change the message or its attachments, or choose another model." },
    { 300,
      399,
      { NULL },
      MODEL_ERROR_REFUSED,
      "The provider's address redirects elsewhere. Enter the final address in the provider's settings." },
    { 0,
      G_MAXINT,
      { NULL },
      MODEL_ERROR_REFUSED,
      "The provider's address does not answer like a model API. Check the address; it often ends in /v1." },
};

/* The statuses that errors inside a stream would have had outside one. */
static const struct {
    const char *phrase;
    int status;
} implied_statuses[] = {
    { "rate_limit", 429 },         { "authentication_error", 401 }, { "permission_error", 403 },
    { "not_found", 404 },          { "request_too_large", 413 },    { "invalid_", 400 },
    { "insufficient_quota", 402 }, { "billing_error", 402 },        { "context", 400 },
};

bool model_fail(GError **error, ModelError code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(MODEL_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

static const json_t *error_object(const json_t *document)
{
    if (json_is_array(document)) /* Google's way */
        document = json_array_get(document, 0);
    const json_t *inner = json_object_get(document, "error");
    return json_is_object(inner) ? inner : document;
}

static char *error_labels(const json_t *object)
{
    const char *openrouter_type = json_get_text(json_object_get(object, "metadata"), "error_type");
    return g_strjoin(" ", json_get_text(object, "type") ?: "", json_get_text(object, "code") ?: "",
                     openrouter_type, NULL);
}

static char *error_message(const json_t *object)
{
    /* OpenRouter puts what the model's host said beside a vague message of its own. */
    const char *relayed = json_get_text(json_object_get(object, "metadata"), "raw");
    const json_t *message = json_object_get(object, "message") ?: json_object_get(object, "detail") ?: json_object_get(object, "error");
    if (json_is_string(message))
        return g_strjoin(": ", json_string_value(message), relayed, NULL);
    return json_is_object(message) || json_is_array(message) ? json_format(message) : g_strdup("");
}

/* A page's title is the only part of it worth quoting. */
static char *plain_message(const GString *body)
{
    g_autofree char *text = g_strchug(text_from_bytes(body->str, body->len));
    if (text[0] != '<')
        return g_steal_pointer(&text);
    const char *title = strcasestr(text, "<title>");
    title = title ? title + strlen("<title>") : "";
    return g_strndup(title, strcspn(title, "<"));
}

/* The key goes before the cut is made, or the cut could leave a part of it. */
static char *quote(const char *message, const char *key)
{
    g_autofree char *line = text_summary(message, G_MAXINT);
    if (!key || strlen(key) < MIN_KEY_LENGTH)
        return text_summary(line, MAX_QUOTE_CHARS);
    g_auto(GStrv) around = g_strsplit(line, key, -1);
    g_autofree char *hidden = g_strjoinv("[key]", around);
    return text_summary(hidden, MAX_QUOTE_CHARS);
}

static bool cause_fits(const Cause *cause, int status, const char *labels, const char *message)
{
    for (const char *const *phrase = cause->phrases; *phrase; phrase++)
        if (strcasestr(labels, *phrase) || strcasestr(message, *phrase))
            return true;
    return status >= cause->first_status && status <= cause->last_status;
}

static const Cause *find_cause(int status, const char *labels, const char *message)
{
    const Cause *cause = causes;
    while (cause < causes + G_N_ELEMENTS(causes) - 1 && !cause_fits(cause, status, labels, message))
        cause++;
    return cause;
}

static bool report(const Endpoint *endpoint, const Cause *cause, const char *source,
                   const char *message, GError **error)
{
    g_autofree char *said = quote(message, endpoint->api_key);
    const bool can_widen =
        cause->code == MODEL_ERROR_OVERFLOW && endpoint->preset->quirks & QUIRK_SPEAKS_OLLAMA;
    return model_fail(error, cause->code, "%s%s (%s%s%s)", cause->advice,
                      can_widen ? WIDEN_OLLAMA : "", source, *said ? ": " : "", said);
}

bool failure_from_response(const Endpoint *endpoint, int status, const GString *body,
                           GError **error)
{
    json_auto_t *document = json_parse(body->str, body->len, NULL);
    const json_t *object = error_object(document);
    g_autofree char *labels = error_labels(object);
    g_autofree char *message = json_is_object(object) ? error_message(object) : plain_message(body);
    g_autofree char *source = g_strdup_printf("HTTP %d", status);
    return report(endpoint, find_cause(status, labels, message), source, message, error);
}

static int implied_status(const json_t *object, const char *labels)
{
    int64_t stated = json_get_int(object, "status_code") ?: json_get_int(object, "code");
    if (stated >= 400 && stated <= 599)
        return (int)stated;
    for (size_t i = 0; i < G_N_ELEMENTS(implied_statuses); i++)
        if (strstr(labels, implied_statuses[i].phrase))
            return implied_statuses[i].status;
    return 500;
}

bool failure_from_event(const Endpoint *endpoint, const json_t *event, GError **error)
{
    const json_t *object = error_object(event);
    g_autofree char *labels = error_labels(object);
    g_autofree char *message = error_message(object);
    const Cause *cause = find_cause(implied_status(object, labels), labels, message);
    return report(endpoint, cause, "Reported during the reply", message, error);
}

bool failure_from_transfer(const GError *cause, GError **error)
{
    if (error_is(cause, APP_ERROR_CANCELLED)) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    if (error_is(cause, APP_ERROR_UPSTREAM))
        return model_fail(
            error, MODEL_ERROR_TRANSIENT,
            "The connection to the provider failed. Check that it is running at that address, then try again. (%s)",
            cause->message);
    return model_fail(error, MODEL_ERROR_REFUSED, "%s", cause->message);
}

bool failure_filtered(GError **error)
{
    return model_fail(error, MODEL_ERROR_REJECTED,
                      "The provider stopped the reply " FILTERED_ADVICE);
}
