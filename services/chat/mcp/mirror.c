#include "services/chat/mcp/mirror.h"

#include "common/mcp/protocol.h"

#define MARK "x-mcp-header"

static bool is_token(const char *name)
{
    return name && *name &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~")];
}

static bool is_primitive(const json_t *schema)
{
    static const char *const types[] = { "string", "integer", "boolean" };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (json_has_text(schema, "type", types[i]) ||
            json_list_has(json_object_get(schema, "type"), types[i]))
            return true;
    return false;
}

static bool holds_mark(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (holds_mark(json_array_get(value, i)))
            return true;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (holds_mark(json_object_iter_value(at)))
            return true;
    return json_get_text(value, MARK) != NULL;
}

static bool check(json_t *schema, GHashTable *names)
{
    const char *name = json_get_text(schema, MARK);
    if (json_object_get(schema, MARK) && (!is_token(name) || !is_primitive(schema) ||
                                          !g_hash_table_add(names, g_ascii_strdown(name, -1))))
        return false;

    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (schema, key, member)
        if (!g_str_equal(key, "properties") && holds_mark(member))
            return false;
    json_object_foreach (json_object_get(schema, "properties"), key, member)
        if (!check(member, names))
            return false;
    return true;
}

bool mirror_is_valid(const json_t *schema)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return check((json_t *)schema, names);
}

void mirror_add_headers(GPtrArray *headers, const json_t *schema, const json_t *arguments)
{
    const char *key = NULL;
    json_t *property = NULL;
    json_object_foreach (json_object_get(schema, "properties"), key, property) {
        const json_t *value = json_object_get(arguments, key);
        const char *name = json_get_text(property, MARK);
        if (json_is_object(value)) {
            mirror_add_headers(headers, property, value);
        } else if (value && !json_is_null(value) && is_token(name)) {
            g_autofree char *text = json_format_plain(value);
            g_autofree char *encoded = mcp_header_encode(text);
            g_ptr_array_add(headers, g_strdup_printf("Mcp-Param-%s: %s", name, encoded));
        }
    }
}
