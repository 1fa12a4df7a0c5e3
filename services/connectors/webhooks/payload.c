#include "services/connectors/webhooks/payload.h"

#include "common/event.h"
#include "common/fence.h"
#include "common/text.h"

#define FORM_FIELD "payload"
#define CUT_MARK "[cut]"

typedef struct {
    size_t text_bytes;
    size_t items;
} Allowance;

/* Tried in turn on a payload that is too long, so that every field of it is still seen. */
static const Allowance allowances[] = { { 16384, 100 }, { 4096, 20 }, { 1024, 10 }, { 256, 3 } };

bool payload_is_event(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:/");
    return length > 0 && length <= MAX_EVENT_CHARS && !name[length];
}

bool payload_is_wanted(const Payload *payload, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        size_t length = strlen(name);
        if (g_ascii_strncasecmp(payload->event, name, length) == 0 &&
            (!payload->event[length] || payload->event[length] == '.'))
            return true;
    }
    return json_array_size(names) == 0;
}

/* A form is known by how it begins, because its Content-Type is not signed. */
static char *read_text(Scheme scheme, GBytes *body, GError **error)
{
    g_autofree char *text =
        text_from_bytes(g_bytes_get_data(body, NULL) ?: "", g_bytes_get_size(body));
    if (scheme != SCHEME_GITHUB || !g_str_has_prefix(text, FORM_FIELD "="))
        return g_steal_pointer(&text);

    g_autoptr(GHashTable) form = g_uri_parse_params(text, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    const char *field = form ? g_hash_table_lookup(form, FORM_FIELD) : NULL;
    if (!field)
        return fail_null(error, APP_ERROR_MALFORMED, "The form is not URL-encoded UTF-8.");
    return text_from_bytes(field, strlen(field));
}

static char *name_event(const Payload *payload, const char *github_event)
{
    g_autofree char *name =
        payload->scheme == SCHEME_GITHUB
            ? g_strjoin(".", github_event,
                        *github_event ? json_get_text(payload->json, "action") : NULL, NULL)
            : g_strdup(json_get_text(payload->json, "type"));
    return g_strdup(name && payload_is_event(name) ? name : "");
}

bool payload_read(Payload *payload, Scheme scheme, GBytes *body, const char *github_event,
                  GError **error)
{
    payload->scheme = scheme;
    payload->text = read_text(scheme, body, error);
    if (!payload->text)
        return false;
    payload->json = json_parse(payload->text, strlen(payload->text), NULL);
    payload->event = name_event(payload, github_event);
    int64_t hops = json_get_int(payload->json, EVENT_HOPS);
    payload->hops = (int)CLAMP(hops, 0, G_MAXINT16);
    return true;
}

/* More than half of what GitHub sends is addresses in its own API. */
static bool is_api_link(const char *key, const json_t *value)
{
    const char *text = json_string_value(value);
    return text && g_str_has_suffix(key, "_url") &&
           (g_str_has_prefix(text, "https://api.github.com/") || strstr(text, "/api/v3/"));
}

/* These two recurse no deeper than JSON_MAX_DEPTH. */
static void drop_api_links(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        drop_api_links(json_array_get(value, i));

    for (void *at = json_object_iter(value); at;) {
        const char *key = json_object_iter_key(at);
        json_t *member = json_object_iter_value(at);
        at = json_object_iter_next(value, at);
        if (is_api_link(key, member))
            json_object_del(value, key);
        else
            drop_api_links(member);
    }
}

static void shorten(json_t *value, const Allowance *allowance)
{
    const char *text = json_string_value(value);
    if (json_string_length(value) > allowance->text_bytes) {
        g_autofree char *start =
            g_strdup_printf("%.*s" CUT_MARK, (int)text_fit(text, allowance->text_bytes), text);
        json_string_set(value, start);
    }
    if (json_array_size(value) > allowance->items) {
        while (json_array_size(value) > allowance->items)
            json_array_remove(value, json_array_size(value) - 1);
        json_array_append_new(value, json_string(CUT_MARK));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        shorten(json_array_get(value, i), allowance);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        shorten(json_object_iter_value(at), allowance);
}

/* Sets shown to the payload, and returns whether anything that matters had to be left out. */
static bool show(Payload *payload, GString *shown)
{
    bool is_from_github = payload->scheme == SCHEME_GITHUB;
    if (is_from_github)
        drop_api_links(payload->json);
    if (payload->json && (is_from_github || strlen(payload->text) > MAX_SHOWN_BYTES))
        json_append(shown, payload->json);
    else
        g_string_append(shown, payload->text);

    bool is_cut = shown->len > MAX_SHOWN_BYTES;
    for (size_t i = 0;
         payload->json && shown->len > MAX_SHOWN_BYTES && i < G_N_ELEMENTS(allowances); i++) {
        shorten(payload->json, &allowances[i]);
        json_append(g_string_truncate(shown, 0), payload->json);
    }
    if (shown->len > MAX_SHOWN_BYTES) {
        g_string_truncate(shown, text_fit(shown->str, MAX_SHOWN_BYTES - strlen(CUT_MARK)));
        g_string_append(shown, CUT_MARK);
    }
    return is_cut;
}

char *payload_message(Payload *payload, const char *prompt)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    bool is_cut = show(payload, shown);
    if (*payload->event) {
        g_autofree char *heading = g_strdup_printf("Event: %s\n", payload->event);
        g_string_prepend(shown, heading);
    }

    GString *message = g_string_new(prompt);
    g_string_append_printf(message, "\n\nA webhook sent what follows.%s\n",
                           is_cut ? " It was too long, and " CUT_MARK " marks what is left out."
                                  : "");
    fence_append(message, shown->str);
    return g_string_free(message, false);
}

char *payload_input(Payload *payload)
{
    GString *shown = g_string_new(NULL);
    show(payload, shown);
    return g_string_free(shown, false);
}

void payload_clear(Payload *payload)
{
    g_free(payload->event);
    g_free(payload->text);
    json_decref(payload->json);
}
