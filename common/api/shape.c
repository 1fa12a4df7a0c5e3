#include "common/api/shape.h"

static const struct {
    const char *type;
    const char *format;
} types[] = {
    [FIELD_TEXT] = { "string", NULL },
    [FIELD_LINE] = { "string", "line" },
    [FIELD_SECRET] = { "string", "password" },
    [FIELD_EMAIL] = { "string", "email" },
    [FIELD_ID] = { "string", "uuid" },
    [FIELD_TIME] = { "string", "date-time" },
    [FIELD_INTEGER] = { "integer", NULL },
    [FIELD_NUMBER] = { "number", NULL },
    [FIELD_BOOLEAN] = { "boolean", NULL },
    [FIELD_RECORD] = { "object", NULL },
    [FIELD_ANY] = { NULL, NULL },
};

const Shape empty_shape = { .fields = (const Field[]){ { 0 } } };
const Shape any_shape = { .fields = (const Field[]){ { 0 } }, .open = true };

static json_t *words_json(const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    json_t *array = json_array();
    for (char **word = list; *word; word++)
        json_array_append_new(array, json_string(*word));
    return array;
}

static void add_limits(json_t *schema, const Field *field)
{
    bool is_number = field->type == FIELD_INTEGER || field->type == FIELD_NUMBER;
    if (field->min > 0 || is_number)
        json_object_set_new(schema, is_number ? "minimum" : "minLength", json_integer(field->min));
    if (field->max > 0)
        json_object_set_new(schema, is_number ? "maximum" : "maxLength", json_integer(field->max));
}

static json_t *value_schema(const Field *field, json_t *named)
{
    if (field->type == FIELD_RECORD)
        return shape_schema(field->shape, named);

    json_t *schema = json_pack("{s:s*, s:s*}", "type", types[field->type].type, "format",
                               types[field->type].format);
    if (field->choices)
        json_object_set_new(schema, "enum", words_json(field->choices));
    add_limits(schema, field);
    return schema;
}

static void allow_null(json_t *schema)
{
    json_object_set_new(schema, "type",
                        json_pack("[O, s]", json_object_get(schema, "type"), "null"));
    json_array_append_new(json_object_get(schema, "enum"), json_null());
}

static json_t *field_schema(const Field *field, json_t *named)
{
    json_t *schema = value_schema(field, named);
    if (field->pair)
        schema = json_pack("{s:s, s:o, s:i, s:i}", "type", "array", "items", schema, "minItems", 2,
                           "maxItems", 2);
    if (field->list)
        schema = json_pack("{s:s, s:o}", "type", "array", "items", schema);
    if (field->map)
        schema = json_pack("{s:s, s:o}", "type", "object", "additionalProperties", schema);
    if (field->max_items > 0)
        json_object_set_new(schema, "maxItems", json_integer(field->max_items));
    if (field->nullable)
        allow_null(schema);
    if (field->about)
        json_object_set_new(schema, "description", json_string(field->about));
    return schema;
}

static json_t *object_schema(const Shape *shape, bool patch, json_t *named)
{
    json_t *properties = json_object();
    json_auto_t *required = json_array();

    for (const Field *field = shape->fields; field->name; field++) {
        json_t *schema = field_schema(field, named);
        json_object_set_new(properties, field->name, schema);
        if (!patch && field->fallback)
            json_object_set_new(schema, "default",
                                json_loads(field->fallback, JSON_DECODE_ANY, NULL));
        if (!patch && !field->optional && (shape->whole || !field->fallback))
            json_array_append_new(required, json_string(field->name));
    }
    return json_pack("{s:s, s:o, s:O*, s:b, s:o*, s:o*}", "type", "object", "properties",
                     properties, "required", json_array_size(required) > 0 ? required : NULL,
                     "additionalProperties", shape->open, "x-columns",
                     shape->columns ? words_json(shape->columns) : NULL, "x-backward",
                     shape->backward ? json_true() : NULL);
}

json_t *shape_schema(const Shape *shape, json_t *named)
{
    json_t *schema = object_schema(shape, false, named);
    if (!named || !shape->name)
        return schema;
    json_object_set_new(named, shape->name, schema);
    return json_pack("{s:s+}", "$ref", "#/components/schemas/", shape->name);
}

json_t *shape_patch_schema(const Shape *shape, json_t *named)
{
    return object_schema(shape, true, named);
}
