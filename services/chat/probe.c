/* probe.c - Tries a provider, saved or not: lists its models, or has one say a word. */
#include "common/api/page.h"
#include "common/endpoint.h"
#include "common/slots.h"
#include "common/text.h"
#include "services/chat/meter.h"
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

/* The provider to try, and one of its models. */
typedef struct {
    Request *request;
    Endpoint endpoint;
    char *model; /* NULL if none was given, and it lists none */
    Prices prices;
    bool is_own; /* it is a member's */
} Target;

static void target_clear(Target *target)
{
    endpoint_clear(&target->endpoint);
    g_free(target->model);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

typedef json_t *(*Probe)(const Target *target, GError **error);

static bool load_saved(Target *target, GError **error)
{
    const Request *request = target->request;
    if (request_text(request, "base_url") || request_text(request, "api_key"))
        return fail(error, APP_ERROR_INVALID, "Give provider_id alone, or kind with its details.");

    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT " ENDPOINT_COLUMNS ", coalesce($3, k.id) AS model, NOT is_trusted(p) AS is_own,"
        " " PRICE_COLUMNS " FROM providers p LEFT JOIN provider_models k"
        "  ON k.provider_id = p.id AND k.id = coalesce($3, k.id)"
        " WHERE p.id = $2 AND may_use(p, $1) ORDER BY k.position LIMIT 1",
        DB_ARGS(request->user.text, request_text(request, "provider_id"),
                request_text(request, "model")),
        "provider", error);
    if (!rows || !endpoint_from_row(&target->endpoint, rows, 0, error))
        return false;
    target->model = g_strdup(row_text(rows, 0, "model"));
    target->is_own = row_bool(rows, 0, "is_own");
    target->prices = meter_prices(target->endpoint.preset, rows, 0);
    return true;
}

static bool load_given(Target *target, GError **error)
{
    const Request *request = target->request;
    if (!endpoint_from_input(&target->endpoint, request->input, request->access, error))
        return false;

    const Preset *preset = target->endpoint.preset;
    const char *first = preset->models ? preset->models[0].id : NULL;
    target->model = g_strdup(request_text(request, "model") ?: first);
    target->is_own = request->access < ACCESS_ADMIN;
    const PresetModel *known = target->model ? preset_find_model(preset, target->model) : NULL;
    if (preset->local)
        target->prices = prices_from(0, 0, 0);
    else if (known)
        target->prices = prices_from(known->input_price, known->output_price, known->cached_price);
    return true;
}

static json_t *run_probe(Request *request, Probe probe, GError **error)
{
    static Slots probing = { .most = MAX_AT_ONCE };
    g_auto(Target) target = { .request = request };
    if (request_text(request, "provider_id") ? !load_saved(&target, error)
                                             : !load_given(&target, error))
        return NULL;

    g_autoptr(Slot) slot = slot_take(&probing);
    if (!slot)
        return fail_null(error, APP_ERROR_TOO_MANY, "At most %d providers can be tried at once.",
                         MAX_AT_ONCE);

    g_autoptr(GError) cause = NULL;
    json_t *result = probe(&target, &cause);
    if (!result)
        fail(error, cause->domain == APP_ERROR ? cause->code : APP_ERROR_UPSTREAM, "%s",
             cause->message);
    return result;
}

static json_t *discover(const Target *target, GError **error)
{
    json_t *models = model_discover(&target->endpoint, error);
    return models ? page_whole(models) : NULL;
}

static bool call_metered(const Target *target, Prompt *prompt, Reply *reply, GError **error)
{
    g_auto(Cancel) never = { 0 };
    Meter meter = {
        .db = target->request->db,
        .charge = {
            .purpose = "test",
            .model = target->model,
            .prices = target->prices,
            .own_provider = target->is_own,
            .user_id = target->request->user.text,
            .provider_id = request_text(target->request, "provider_id"),
        },
        .preset = target->endpoint.preset,
        .wait_ms = TEST_MS,
        .cancel = &never,
    };
    return meter_call(&meter, &target->endpoint, prompt, reply, error);
}

static json_t *greet(const Target *target, GError **error)
{
    if (!target->model)
        return fail_null(error, APP_ERROR_INVALID,
                         "model is required, as this provider lists none.");

    Prompt prompt = {
        .model = target->model,
        .system = "You are being tested for a working connection.",
        .messages = &(PromptMessage){ .role = PROMPT_USER, .text = "Say hello in a few words." },
        .n_messages = 1,
        .max_output_tokens = TEST_OUTPUT_TOKENS,
    };
    g_autoptr(Reply) reply = reply_new();
    const int64_t start = g_get_monotonic_time();
    if (!call_metered(target, &prompt, reply, error))
        return NULL;

    g_autofree char *shown = text_summary(reply->text->str, SHOWN_CHARS);
    return json_pack("{s:s, s:s, s:I}", "model", target->model, "reply", shown, "milliseconds",
                     (json_int_t)-time_left_ms(start));
}

static json_t *discover_models(Request *request, GError **error)
{
    return run_probe(request, discover, error);
}

/* A test spends money. An admin may need one to find out whether the stop can be lifted. */
static bool check_not_stopped(const Request *request, GError **error)
{
    if (request->access == ACCESS_ADMIN)
        return true;
    g_autoptr(PGresult) stop =
        db_query(request->db, "SELECT FROM emergency_stop WHERE scope = 'all'", DB_NO_ARGS, error);
    if (PQntuples(stop) > 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "Only an admin may test a provider until the emergency stop is lifted.");
    return stop != NULL;
}

static json_t *test_provider(Request *request, GError **error)
{
    return check_not_stopped(request, error) ? run_probe(request, greet, error) : NULL;
}

const Operation probe_operations[] = {
    { "POST", "/api/providers/discover", "providers discover", ACCESS_MEMBER, discover_models,
      "Ask a provider which models it has", .body = SHAPE(TARGET_FIELDS), .output = &model_shape,
      .list = true },
    { "POST", "/api/providers/test", "providers test", ACCESS_MEMBER, test_provider,
      "Check a connection with one short model call", .body = &test_input, .output = &test_output },
    { 0 },
};
