#include "common/api/query.h"

#include "common/error.h"
#include "common/text.h"

/* GUriParamsIter would refuse the NUL and invalid UTF-8 that we replace everywhere else. */
static char *decode(char *encoded)
{
    g_autoptr(GBytes) bytes = g_uri_unescape_bytes(g_strdelimit(encoded, "+", ' '), -1, NULL, NULL);
    return bytes ? text_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

static json_t *typed_value(const char *text, const json_t *schema)
{
    gint64 number = 0;
    if (json_has_text(schema, "type", "integer") &&
        g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return json_integer(number);
    if (json_has_text(schema, "type", "boolean") &&
        (g_str_equal(text, "true") || g_str_equal(text, "false")))
        return json_boolean(text[0] == 't');
    return json_string(text);
}

json_t *query_parse(const char *query, const json_t *schema, GError **error)
{
    json_auto_t *fields = json_object();
    g_autofree char *copy = g_strdup(query);

    for (char *rest = copy, *pair = NULL; (pair = strsep(&rest, "&"));) {
        g_autofree char *name = decode(strsep(&pair, "="));
        g_autofree char *value = pair ? decode(pair) : g_strdup("");
        if (!name || !value)
            return fail_null(error, APP_ERROR_MALFORMED, "The query has a broken %% escape.");

        /* Clients write "cursor=" for no cursor. */
        const json_t *property = json_object_get(json_object_get(schema, "properties"), name);
        if (*value)
            json_object_set_new(fields, name, typed_value(value, property));
    }
    return g_steal_pointer(&fields);
}

char *cookie_find(const char *header, const char *name)
{
    g_autofree char *copy = g_strdup(header);
    for (char *rest = copy, *pair = NULL; (pair = strsep(&rest, ";"));) {
        char *key = g_strstrip(strsep(&pair, "="));
        if (pair && g_str_equal(key, name))
            return g_strdup(g_strstrip(pair));
    }
    return NULL;
}
