/* discover.c - Asks a provider which models it has. */
#include "common/endpoint.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

enum {
    MAX_PAGES = 50,
    MAX_PAGE_BYTES = 16 << 20,
    MAX_ID_BYTES = 200,
    MAX_TOKENS = 100 * 1000 * 1000, /* the most that a saved model may have */
    MAX_PRICE = 10 * 1000,
    PAGE_MS = 20000,
};

/* Where providers put a model's sizes. */
static const char *const context_paths[] = {
    "context_length",   "context_window",          "max_context_length", "max_model_len",
    "max_input_tokens", "metadata.context_length", "meta.n_ctx",         NULL,
};
static const char *const output_paths[] = {
    "max_output_tokens",
    "max_completion_tokens",
    "top_provider.max_completion_tokens",
    "max_tokens",
    NULL,
};

/* Most lists say nothing of what a model is for. A word in its id or type that starts like one of
 * these gives away one that cannot chat. */
static const char *const other_purposes[] = {
    "embed", "rerank",   "moderation", "guard",   "whisper", "transcri", "tts",
    "audio", "realtime", "image",      "dall",    "video",   "sora",     "veo",
    "lyria", "ocr",      "davinci",    "babbage", NULL,
};

static const json_t *follow(const json_t *value, const char *path)
{
    for (;; path++) {
        size_t length = strcspn(path, ".");
        value = json_object_getn(value, path, length);
        path += length;
        if (!*path)
            return value;
    }
}

static bool names_other_purpose(const char *name)
{
    for (const char *at = name; at && *at; at++) {
        if (at > name && g_ascii_isalpha(at[-1]))
            continue;
        for (const char *const *word = other_purposes; *word; word++)
            if (g_ascii_strncasecmp(at, *word, strlen(*word)) == 0)
                return true;
    }
    return false;
}

static bool writes_text(const json_t *modalities)
{
    for (size_t i = 0; i < json_array_size(modalities); i++)
        if (g_strcmp0(json_string_value(json_array_get(modalities, i)), "text") == 0)
            return true;
    return json_array_size(modalities) == 0;
}

static bool can_chat(const json_t *entry, const char *id)
{
    const json_t *stated =
        follow(entry, "capabilities.completion_chat") ?: follow(entry, "supports_chat");
    const char *flow = json_string_value(follow(entry, "architecture.modality")); /* in->out */
    const char *made = flow ? strstr(flow, "->") : NULL;
    return !json_is_false(stated) && (!made || strstr(made, "text")) &&
           writes_text(follow(entry, "architecture.output_modalities")) &&
           !names_other_purpose(id) && !names_other_purpose(json_get_text(entry, "type"));
}

static void read_size(const json_t *entry, const char *const *paths, int *size)
{
    for (; *paths; paths++) {
        json_int_t listed = json_integer_value(follow(entry, *paths));
        if (listed > 0 && listed <= MAX_TOKENS) {
            *size = (int)listed;
            return;
        }
    }
}

static void read_price(const json_t *value, const ListedPrices *listed, double *price)
{
    const char *text = json_string_value(value);
    if (!json_is_number(value) && !(text && g_ascii_isdigit(*text)))
        return;
    double amount = text ? g_ascii_strtod(text, NULL) : json_number_value(value);
    amount *= 1e6 / listed->per_tokens;
    if (amount > 0 ? amount <= MAX_PRICE : amount == 0 && !listed->zero_is_unknown)
        *price = amount;
}

/* What the provider lists is fresher than what the preset knows. */
static json_t *describe(const Preset *preset, const char *id, const json_t *entry)
{
    const PresetModel *known = preset_find_model(preset, id);
    PresetModel model = known ? *known : (PresetModel)UNPRICED_MODEL(id);
    model.id = id;
    read_size(entry, context_paths, &model.context_tokens);
    read_size(entry, output_paths, &model.max_output_tokens);

    const ListedPrices *listed = preset->listed_prices;
    if (listed) {
        read_price(follow(entry, listed->input), listed, &model.input_price);
        read_price(follow(entry, listed->output), listed, &model.output_price);
        read_price(follow(entry, listed->cached), listed, &model.cached_price);
    }
    return model_record(&model);
}

static void add_models(json_t *by_id, const Preset *preset, const json_t *entries)
{
    const char *prefix = preset->quirks & QUIRK_LISTS_RESOURCE_NAMES ? "models/" : "";
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *id = json_get_text(entry, "id") ?: "";
        if (g_str_has_prefix(id, prefix))
            id += strlen(prefix);
        if (*id && strlen(id) <= MAX_ID_BYTES && can_chat(entry, id))
            json_object_set_new(by_id, id, describe(preset, id, entry));
    }
}

/* Returns an object with the entries in "data". */
static json_t *fetch_page(const Endpoint *endpoint, const char *after, GError **error)
{
    g_autofree char *cursor = after ? g_uri_escape_string(after, NULL, false) : NULL;
    const char *list = endpoint->preset->quirks & QUIRK_LISTS_TERSELY
                           ? "/models?verbose=true"
                           : wire_of(endpoint)->models_path;
    g_autofree char *path = g_strjoin("?after_id=", list, cursor, NULL);
    const HttpRequest request = { .method = "GET",
                                  .max_bytes = MAX_PAGE_BYTES,
                                  .total_ms = PAGE_MS };
    g_autoptr(HttpTransfer) transfer = wire_start(endpoint, path, request, NULL, error);
    if (!transfer)
        return NULL;

    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GError) broken = NULL;
    if (!http_read_all(transfer, body, &broken)) {
        failure_from_transfer(broken, error);
        return NULL;
    }
    json_auto_t *page =
        status_is_success(http_status(transfer)) ? json_parse(body->str, body->len, NULL) : NULL;
    if (json_is_array(page))
        return json_pack("{sO}", "data", page);
    if (json_object_get(page, "data"))
        return g_steal_pointer(&page);
    failure_from_response(endpoint, http_status(transfer), body, error);
    return NULL;
}

static bool fetch_models(json_t *by_id, const Endpoint *endpoint, GError **error)
{
    g_autofree char *after = NULL;
    for (int i = 0; i < MAX_PAGES; i++) {
        json_auto_t *page = fetch_page(endpoint, after, error);
        if (!page)
            return false;
        add_models(by_id, endpoint->preset, json_object_get(page, "data"));

        const char *last = json_get_text(page, "last_id");
        if (!json_get_bool(page, "has_more") || !last || g_strcmp0(last, after) == 0)
            break;
        g_free(after);
        after = g_strdup(last);
    }
    return true;
}

json_t *model_discover(const Endpoint *endpoint, GError **error)
{
    const Preset *preset = endpoint->preset;
    if (!wire_of(endpoint))
        return json_pack("[o]", model_record(preset->models));

    json_auto_t *by_id = json_object();
    if (!fetch_models(by_id, endpoint, error))
        return NULL;

    /* The preset's own come first, so that the first model is a good default. */
    json_t *models = json_array();
    for (const PresetModel *known = preset->models; known && known->id; known++) {
        json_array_append(models, json_object_get(by_id, known->id));
        json_object_del(by_id, known->id);
    }
    for (void *at = json_object_iter(by_id); at; at = json_object_iter_next(by_id, at))
        json_array_append(models, json_object_iter_value(at));
    return models;
}
