#include "common/endpoint.h"

#include "common/secret.h"
#include "common/text.h"

#include <math.h>

enum { MAX_TOKENS = 100 * 1000 * 1000, MAX_PRICE = 10 * 1000 };

#define SIZE_FIELD(name, text)                                                                     \
    {                                                                                              \
        name, FIELD_INTEGER, .optional = true, .nullable = true, .min = 1, .max = MAX_TOKENS,      \
                             .about = (text)                                                       \
    }
#define PRICE_FIELD(name, what)                                                                    \
    {                                                                                              \
        name, FIELD_NUMBER, .optional = true, .nullable = true, .max = MAX_PRICE,                  \
                            .about = "US dollars for a million " what "; null if unknown."         \
    }

const Shape model_shape = {
    .name = "Model",
    .columns = "id context_tokens input_usd_per_mtok output_usd_per_mtok",
    .fields = FIELDS({ "id", FIELD_LINE, .max = 300, .about = "The provider's name for it." },
                     SIZE_FIELD("context_tokens", "Its context window."),
                     SIZE_FIELD("max_output_tokens", "The most that it can write in one reply."),
                     PRICE_FIELD("input_usd_per_mtok", "input tokens"),
                     PRICE_FIELD("output_usd_per_mtok", "output tokens"),
                     PRICE_FIELD("cached_usd_per_mtok", "input tokens read from the cache")),
};

static json_t *size_json(int tokens)
{
    return tokens > 0 ? json_integer(tokens) : json_null();
}

/* One that was worked out from a price for each token is a hair off. */
static json_t *price_json(double price)
{
    return price >= 0 ? json_real(round(price * 1e9) / 1e9) : json_null();
}

json_t *model_record(const PresetModel *model)
{
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o}", "id", model->id, "context_tokens",
        size_json(model->context_tokens), "max_output_tokens", size_json(model->max_output_tokens),
        "input_usd_per_mtok", price_json(model->input_price), "output_usd_per_mtok",
        price_json(model->output_price), "cached_usd_per_mtok", price_json(model->cached_price));
}

void endpoint_clear(Endpoint *endpoint)
{
    g_free(endpoint->base_url);
    g_free(endpoint->api_key);
}

const char *endpoint_env_key(const Preset *preset)
{
    const char *key = preset->key_variable ? g_getenv(preset->key_variable) : NULL;
    return key && *key ? key : NULL;
}

static bool is_printable_ascii(const char *text)
{
    for (; *text; text++)
        if (!g_ascii_isgraph(*text))
            return false;
    return true;
}

static bool is_base_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return uri && is_printable_ascii(url) && !text_is_blank(g_uri_get_host(uri)) &&
           (g_str_equal(g_uri_get_scheme(uri), "http") ||
            g_str_equal(g_uri_get_scheme(uri), "https")) &&
           !g_uri_get_userinfo(uri) && !g_uri_get_query(uri) && !g_uri_get_fragment(uri);
}

char *endpoint_clean_url(const char *given, GError **error)
{
    g_autofree char *url = g_strstrip(g_strdup(given));
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    if (!strstr(url, "://"))
        return fail_null(error, APP_ERROR_INVALID, "base_url must start with https:// or http://.");
    if (!is_base_url(url))
        return fail_null(
            error, APP_ERROR_INVALID,
            "base_url must look like https://example.com/v1, with no password or query.");
    return g_steal_pointer(&url);
}

char *endpoint_clean_key(const char *given, GError **error)
{
    /* Pasted keys bring white space with them. What is left goes into a header. */
    g_autofree char *key = g_strstrip(g_strdup(given));
    if (!is_printable_ascii(key))
        return fail_null(error, APP_ERROR_INVALID,
                         "api_key holds a space or an unusual character. Copy it again.");
    return g_steal_pointer(&key);
}

static bool set_base_url(Endpoint *endpoint, const char *given, GError **error)
{
    const char *url = text_is_blank(given) ? endpoint->preset->base_url : given;
    if (!url)
        return fail(error, APP_ERROR_INVALID, "base_url is required for this kind of provider.");

    endpoint->base_url = endpoint_clean_url(url, error);
    if (!endpoint->base_url)
        return false;
    if (g_str_has_suffix(endpoint->base_url, "/chat/completions"))
        return fail(error, APP_ERROR_INVALID, "base_url must end before /chat/completions.");
    return true;
}

static bool set_key(Endpoint *endpoint, const char *key, GError **error)
{
    if (text_is_blank(key))
        return true;
    endpoint->api_key = endpoint_clean_key(key, error);
    return endpoint->api_key != NULL;
}

/* The key is the operator's, and sending it to another address would disclose it. */
static bool set_env_key(Endpoint *endpoint, Access caller, GError **error)
{
    const Preset *preset = endpoint->preset;
    if (caller < ACCESS_ADMIN)
        return fail(error, APP_ERROR_FORBIDDEN, "Only an admin may use the server's key.");
    if (!endpoint_env_key(preset))
        return fail(error, APP_ERROR_INVALID, "The server's environment holds no key for %s.",
                    preset->label);
    if (g_strcmp0(endpoint->base_url, preset->base_url) != 0)
        return fail(error, APP_ERROR_INVALID, "use_env_key works only with %s's own base_url.",
                    preset->label);
    return set_key(endpoint, endpoint_env_key(preset), error);
}

static bool set_preset(Endpoint *endpoint, const char *kind, GError **error)
{
    endpoint->preset = kind ? preset_find(kind) : NULL;
    if (!endpoint->preset)
        fail(error, APP_ERROR_INVALID,
             "kind must be a preset's name, such as openai-compatible; /api/presets lists them.");
    return endpoint->preset != NULL;
}

bool endpoint_from_input(Endpoint *endpoint, const json_t *input, Access caller, GError **error)
{
    endpoint->public_only = caller < ACCESS_ADMIN;
    if (!set_preset(endpoint, json_get_text(input, "kind"), error))
        return false;
    if (endpoint->preset->format == FORMAT_SCRIPTED)
        return true;
    if (endpoint->preset->format == FORMAT_LOGIN)
        return set_key(endpoint, json_get_text(input, "api_key"), error);
    if (!set_base_url(endpoint, json_get_text(input, "base_url"), error))
        return false;
    return json_get_bool(input, "use_env_key")
               ? set_env_key(endpoint, caller, error)
               : set_key(endpoint, json_get_text(input, "api_key"), error);
}

bool endpoint_from_row(Endpoint *endpoint, const PGresult *rows, int row, GError **error)
{
    const char *sealed_key = row_text(rows, row, "sealed_key");
    endpoint->base_url = g_strdup(row_text(rows, row, "base_url"));
    endpoint->public_only = row_bool(rows, row, "public_only");
    endpoint->api_key =
        sealed_key ? secret_open(sealed_key, row_text(rows, row, "provider_id")) : NULL;

    if (sealed_key && !endpoint->api_key)
        return fail(error, APP_ERROR_CONFLICT,
                    "The provider's key was saved under another master key. Restore "
                    "COVEY_MASTER_KEY, or enter the provider's key again.");
    return set_preset(endpoint, row_text(rows, row, "kind"), error);
}
