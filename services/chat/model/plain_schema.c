#include "services/chat/model/plain_schema.h"

static const char *const kept_keywords[] = {
    "description", "required",  "default",  "minimum",  "maximum",
    "minLength",   "maxLength", "minItems", "maxItems",
};

/* One type, with null as a flag. */
static void add_type(json_t *plain, json_t *type)
{
    if (json_is_string(type))
        json_object_set(plain, "type", type);
    for (size_t i = 0; i < json_array_size(type); i++) {
        json_t *name = json_array_get(type, i);
        if (g_strcmp0(json_string_value(name), "null") == 0)
            json_object_set_new(plain, "nullable", json_true());
        else if (!json_object_get(plain, "type"))
            json_object_set(plain, "type", name);
    }
}

/* Only strings may be listed. */
static void add_choices(json_t *plain, const json_t *schema)
{
    json_auto_t *choices = json_array();
    json_array_extend(choices, json_object_get(schema, "enum"));
    json_array_append(choices, json_object_get(schema, "const"));
    for (size_t i = json_array_size(choices); i-- > 0;)
        if (!json_is_string(json_array_get(choices, i)))
            json_array_remove(choices, i);
    if (json_array_size(choices) > 0)
        json_object_update_new(plain, json_pack("{ss sO}", "type", "string", "enum", choices));
}

static json_t *plain_properties(json_t *properties)
{
    json_t *plain = json_object();
    const char *name = NULL;
    json_t *schema = NULL;
    json_object_foreach (properties, name, schema)
        json_object_set_new(plain, name, plain_schema(schema));
    return plain;
}

static json_t *plain_alternatives(const json_t *alternatives)
{
    json_t *plain = json_array();
    for (size_t i = 0; i < json_array_size(alternatives); i++)
        json_array_append_new(plain, plain_schema(json_array_get(alternatives, i)));
    return plain;
}

json_t *plain_schema(const json_t *schema)
{
    json_t *plain = json_object();
    add_type(plain, json_object_get(schema, "type"));
    add_choices(plain, schema);
    for (size_t i = 0; i < G_N_ELEMENTS(kept_keywords); i++) {
        json_t *value = json_object_get(schema, kept_keywords[i]);
        if (value)
            json_object_set(plain, kept_keywords[i], value);
    }

    json_t *properties = json_object_get(schema, "properties");
    const json_t *items = json_object_get(schema, "items");
    const json_t *alternatives =
        json_object_get(schema, "anyOf") ?: json_object_get(schema, "oneOf");
    if (json_object_size(properties) > 0)
        json_object_set_new(plain, "properties", plain_properties(properties));
    if (items)
        json_object_set_new(plain, "items", plain_schema(items));
    if (alternatives)
        json_object_set_new(plain, "anyOf", plain_alternatives(alternatives));
    return plain;
}
