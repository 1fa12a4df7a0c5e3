/* probe.c - Tries a provider, saved or not: lists its models, or has one say a word. */
#include "common/api/page.h"
#include "common/endpoint.h"
#include "common/text.h"
#include "common/visibility.h"
#include "services/chat/model/model.h"
#include "services/chat/operations.h"

/* A probe holds a request thread while it waits, so some must be left for everything else. */
enum { MAX_AT_ONCE = 8, TEST_MS = 60000, TEST_OUTPUT_TOKENS = 512, SHOWN_CHARS = 200 };

#define TARGET_FIELDS                                                                              \
    { "provider_id", FIELD_ID, .optional = true, .about = "A saved provider; or give the rest." }, \
        { "kind", FIELD_TEXT, .optional = true,                                                    \
          .about = "A preset's name, or openai-compatible." },                                     \
        ENDPOINT_FIELDS

static const Shape test_input = {
    .fields = FIELDS(TARGET_FIELDS, { "model", FIELD_LINE, .optional = true, .max = 300,
                                      .about = "By default, the provider's first." }),
};

static const Shape test_output = {
    .name = "ProviderTest",
    .fields = FIELDS({ "model", FIELD_TEXT, .about = "The model that was asked." },
                     { "reply", FIELD_TEXT, .about = "The start of what it said." },
                     { "milliseconds", FIELD_INTEGER, .about = "How long that took." }),
};

typedef json_t *(*Probe)(const Endpoint *endpoint, const char *model, GError **error);

static bool load_saved(Request *request, Endpoint *endpoint, char **first_model, GError **error)
{
    if (request_text(request, "base_url") || request_text(request, "api_key"))
        return fail(error, APP_ERROR_INVALID, "Give provider_id alone, or kind with its details.");

    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT " ENDPOINT_COLUMNS ", (SELECT id FROM provider_models WHERE provider_id = p.id"
        "  ORDER BY position LIMIT 1) AS model FROM providers p"
        " WHERE p.id = $2 AND " SQL_VISIBLE("p", "$1"),
        DB_ARGS(request->user.text, request_text(request, "provider_id")), "provider", error);
    if (!rows)
        return false;
    *first_model = g_strdup(row_text(rows, 0, "model"));
    return endpoint_from_row(endpoint, rows, 0, error);
}

static bool load_target(Request *request, Endpoint *endpoint, char **first_model, GError **error)
{
    if (request_text(request, "provider_id"))
        return load_saved(request, endpoint, first_model, error);
    if (!endpoint_from_input(endpoint, request->input, request->access, error))
        return false;
    *first_model = endpoint->preset->models ? g_strdup(endpoint->preset->models[0].id) : NULL;
    return true;
}

static json_t *run_probe(Request *request, Probe probe, GError **error)
{
    static int n_probing;
    g_auto(Endpoint) endpoint = { 0 };
    g_autofree char *first_model = NULL;
    if (!load_target(request, &endpoint, &first_model, error))
        return NULL;

    const char *model = request_text(request, "model");
    g_autoptr(GError) cause = NULL;
    json_t *result = NULL;
    if (g_atomic_int_add(&n_probing, 1) < MAX_AT_ONCE)
        result = probe(&endpoint, model ? model : first_model, &cause);
    else
        fail(&cause, APP_ERROR_TOO_MANY, "At most %d providers can be tried at once.", MAX_AT_ONCE);
    g_atomic_int_add(&n_probing, -1);

    if (!result)
        fail(error, cause->domain == APP_ERROR ? cause->code : APP_ERROR_UPSTREAM, "%s",
             cause->message);
    return result;
}

static json_t *discover(const Endpoint *endpoint, const char *model G_GNUC_UNUSED, GError **error)
{
    json_t *models = model_discover(endpoint, error);
    return models ? page_whole(models) : NULL;
}

static json_t *greet(const Endpoint *endpoint, const char *model, GError **error)
{
    if (!model)
        return fail_null(error, APP_ERROR_INVALID,
                         "model is required, as this provider lists none.");

    const Prompt prompt = {
        .model = model,
        .system = "You are being tested for a working connection.",
        .messages = &(PromptMessage){ .role = PROMPT_USER, .text = "Say hello in a few words." },
        .n_messages = 1,
        .max_output_tokens = TEST_OUTPUT_TOKENS,
    };
    const ModelCall call = { .endpoint = endpoint, .prompt = &prompt, .total_ms = TEST_MS };
    g_autoptr(Reply) reply = reply_new();
    int64_t start = g_get_monotonic_time();
    if (!model_call(&call, reply, error))
        return NULL;

    g_autofree char *shown = text_summary(reply->text->str, SHOWN_CHARS);
    return json_pack("{s:s, s:s, s:I}", "model", model, "reply", shown, "milliseconds",
                     (json_int_t)((g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND));
}

static json_t *discover_models(Request *request, GError **error)
{
    return run_probe(request, discover, error);
}

static json_t *test_provider(Request *request, GError **error)
{
    return run_probe(request, greet, error);
}

const Operation probe_operations[] = {
    { "POST", "/api/providers/discover", "providers discover", ACCESS_MEMBER, discover_models,
      "Ask a provider which models it has", .body = SHAPE(TARGET_FIELDS), .output = &model_shape,
      .list = true },
    { "POST", "/api/providers/test", "providers test", ACCESS_MEMBER, test_provider,
      "Check a connection with one short model call", .body = &test_input, .output = &test_output },
    { 0 },
};
