#include "services/chat/relay/order.h"

#include "common/error.h"
#include "common/text.h"
#include "services/chat/cost.h"
#include "services/chat/relay/content.h"

enum { SHOWN_CHARS = 100 };

void order_clear(Order *order)
{
    g_free(order->url);
    json_decref(order->body);
}

static const Dialect *choose_dialect(const Preset *preset, const char *path)
{
    if (preset->format == FORMAT_ANTHROPIC)
        return &dialect_anthropic;
    if (preset->format == FORMAT_RESPONSES)
        return &dialect_responses;
    bool is_native = (preset->quirks & QUIRK_SPEAKS_GEMINI) && g_str_has_prefix(path, "/v1beta/");
    return is_native ? &dialect_gemini : &dialect_completions;
}

static bool refuse_model(const char *model, GError **error)
{
    return fail(error, APP_ERROR_FORBIDDEN,
                "Through Covey this program may call only %s, the model of its agent.", model);
}

static bool refuse_path(const char *path, GError **error)
{
    g_autofree char *shown = text_summary(path, SHOWN_CHARS);
    return fail(error, APP_ERROR_NOT_FOUND, "Covey passes no such request to this provider: %s",
                shown);
}

static char *fill_path(const Route *route, const char *model)
{
    GString *path = g_string_new(route->path);
    g_string_replace(path, "*", model, 1);
    return g_string_free(path, false);
}

/* Made of nothing that the program wrote. */
static char *make_url(const Order *order, const char *base_url, const char *path, const char *query)
{
    GString *url = g_string_new(base_url);
    const char *extra = order->dialect->base_extra;
    if (extra && g_str_has_suffix(base_url, extra))
        g_string_truncate(url, url->len - strlen(extra));
    g_string_append(url, path);
    if (order->route->query && strstr(query, order->route->query))
        g_string_append_printf(url, "?%s", order->route->query);
    return g_string_free(url, false);
}

static bool find_route(Order *order, const Endpoint *endpoint, const char *model,
                       const json_t *head, GError **error)
{
    const char *target = json_get_text(head, "target") ?: "";
    const char *query = target + strcspn(target, "?");
    g_autofree char *whole = g_strndup(target, (size_t)(query - target));
    const Dialect *dialect = order->dialect = choose_dialect(endpoint->preset, whole);
    if (!endpoint->base_url || !g_str_has_prefix(whole, dialect->prefix))
        return refuse_path(whole, error);

    const char *path = whole + strlen(dialect->prefix);
    if (json_has_text(head, "method", "GET") && g_str_equal(path, dialect->models_path))
        return true;
    for (const Route *route = dialect->routes; route->path; route++) {
        if (!json_has_text(head, "method", "POST") || !g_pattern_match_simple(route->path, path))
            continue;
        g_autofree char *allowed = fill_path(route, model);
        if (!g_str_equal(path, allowed))
            return refuse_model(model, error);
        order->route = route;
        order->url = make_url(order, endpoint->base_url, allowed, query);
        return true;
    }
    return refuse_path(whole, error);
}

static json_t *parse_body(const json_t *head, GBytes *bytes, GError **error)
{
    const char *encoding = json_get_text(json_object_get(head, "headers"), "content-encoding");
    if (encoding && !g_str_equal(encoding, "identity"))
        return fail_null(error, APP_ERROR_INVALID,
                         "Covey must read a request to meter it. Send it uncompressed.");
    json_auto_t *body =
        json_parse(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes), error);
    if (body && !json_is_object(body))
        return fail_null(error, APP_ERROR_MALFORMED, "The body must be a JSON object.");
    return g_steal_pointer(&body);
}

/* Null, false and a count of one ask for nothing. */
static bool asks_for(const json_t *value, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (char **name = names; *name; name++)
        value = json_object_get(value, *name);
    return value && !json_is_null(value) && !json_is_false(value) && json_integer_value(value) != 1;
}

static bool check_fields(const Order *order, const char *model, GError **error)
{
    if (!strchr(order->route->path, '*') && !json_has_text(order->body, "model", model))
        return refuse_model(model, error);
    for (const char *const *name = order->dialect->refused_fields; *name; name++)
        if (asks_for(order->body, *name))
            return fail(error, APP_ERROR_FORBIDDEN,
                        "Covey cannot tell what `%s` would cost, so a request may not have it.",
                        *name);
    /* Some servers take 1 or "true" for true, and would stream without being asked for counts. */
    const json_t *stream = json_object_get(order->body, "stream");
    return !stream || json_is_null(stream) || json_is_boolean(stream) ||
           fail(error, APP_ERROR_MALFORMED, "`stream` must be true or false.");
}

bool order_read(Order *order, const Endpoint *endpoint, const char *model, int64_t context_tokens,
                const json_t *head, GBytes *body, GError **error)
{
    if (!find_route(order, endpoint, model, head, error))
        return false;
    if (!order->route)
        return true;
    order->body = parse_body(head, body, error);
    if (!order->body || !check_fields(order, model, error))
        return false;

    order->dialect->tame(order->body, endpoint->preset);
    keep_only(order->body, order->dialect->fields);
    order->streams = order->route->streams || json_get_bool(order->body, "stream");

    RequestSize size = { .bytes = (int64_t)g_bytes_get_size(body) };
    if (!content_check(order->dialect, order->body, &size, error))
        return false;
    order->most_input = cost_most_request(&size, context_tokens);
    order->likely_input = MIN(cost_estimate_request(&size), order->most_input);
    return true;
}
