#include "common/api/validate.h"

#include "common/error.h"
#include "common/id.h"
#include "common/text.h"

/* The way down to a value, kept on the stack and put into words only after a failure. */
typedef struct Place {
    const struct Place *parent;
    const char *key; /* NULL in a list */
    size_t index;
} Place;

static bool check(const json_t *schema, json_t *value, const Place *place, GError **error);

static void describe(GString *out, const Place *place)
{
    if (!place)
        return;
    describe(out, place->parent);
    if (!place->key) {
        g_string_append_printf(out, "[%zu]", place->index);
        return;
    }
    g_autofree char *key = text_summary(place->key, 60);
    g_string_append_printf(out, "%s%s", place->parent ? "." : "", key);
}

G_GNUC_PRINTF(3, 4) static bool refuse(GError **error, const Place *place, const char *format, ...)
{
    g_autoptr(GString) message = g_string_new(place ? "" : "The input");
    describe(message, place);
    g_string_append_c(message, ' ');

    va_list args;
    va_start(args, format);
    g_string_append_vprintf(message, format, args);
    va_end(args);
    return fail(error, APP_ERROR_INVALID, "%s.", message->str);
}

static bool is_type(const json_t *value, const char *type)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
    };
    return g_strcmp0(type, names[json_typeof(value)]) == 0 ||
           (json_is_integer(value) && g_strcmp0(type, "number") == 0);
}

static bool check_type(const json_t *type, const json_t *value, const Place *place, GError **error)
{
    if (!type || is_type(value, json_string_value(type)))
        return true;
    for (size_t i = 0; i < json_array_size(type); i++)
        if (is_type(value, json_string_value(json_array_get(type, i))))
            return true;

    const char *wanted = json_string_value(json_is_array(type) ? json_array_get(type, 0) : type);
    return refuse(error, place, "must be %s %s", strchr("aio", wanted[0]) ? "an" : "a", wanted);
}

static bool check_choices(const json_t *choices, const json_t *value, const Place *place,
                          GError **error)
{
    if (!choices)
        return true;
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (json_equal(json_array_get(choices, i), value))
            return true;

    g_autofree char *list = json_format(choices);
    return refuse(error, place, "must be one of %s", list);
}

static bool has_control(const char *text)
{
    for (; *text; text++)
        if (g_ascii_iscntrl(*text))
            return true;
    return false;
}

static bool is_email(const char *text)
{
    const char *at = strchr(text, '@');
    return at && at > text && at[1] && !strchr(at + 1, '@') && !strchr(text, ' ') &&
           !has_control(text);
}

static bool check_format(const char *format, json_t *value, const Place *place, GError **error)
{
    const char *text = json_string_value(value);
    if (g_strcmp0(format, "uuid") == 0) {
        if (!g_uuid_string_is_valid(text))
            return refuse(error, place, "must be an id");
        Id id = id_from(text);
        json_string_set(value, id.text);
    } else if (g_strcmp0(format, "id-or-key") == 0 && !g_uuid_string_is_valid(text) &&
               !id_is_key(text)) {
        return refuse(error, place, "must be an id, or a key such as T-12");
    } else if (g_strcmp0(format, "email") == 0 && !is_email(text)) {
        return refuse(error, place, "must be an email address");
    } else if (g_strcmp0(format, "line") == 0 && (text_is_blank(text) || has_control(text))) {
        return refuse(error, place, "must be one line of text, and not blank");
    }
    return true;
}

static bool check_range(const json_t *min, const json_t *max, double size, const char *unit,
                        const Place *place, GError **error)
{
    if (min && size < json_number_value(min))
        return refuse(error, place, "must be at least %.15g%s", json_number_value(min), unit);
    if (max && size > json_number_value(max))
        return refuse(error, place, "must be at most %.15g%s", json_number_value(max), unit);
    return true;
}

static bool check_text(const json_t *schema, json_t *value, const Place *place, GError **error)
{
    const json_t *min = json_object_get(schema, "minLength");
    const json_t *max = json_object_get(schema, "maxLength");
    long length = min || max ? g_utf8_strlen(json_string_value(value), -1) : 0;
    return check_range(min, max, (double)length, " characters long", place, error) &&
           check_format(json_get_text(schema, "format"), value, place, error);
}

static bool check_list(const json_t *schema, json_t *list, const Place *place, GError **error)
{
    if (!check_range(json_object_get(schema, "minItems"), json_object_get(schema, "maxItems"),
                     (double)json_array_size(list), " items long", place, error))
        return false;

    const json_t *items = json_object_get(schema, "items");
    for (size_t i = 0; items && i < json_array_size(list); i++)
        if (!check(items, json_array_get(list, i), &(Place){ place, NULL, i }, error))
            return false;
    return true;
}

static bool check_members(const json_t *schema, json_t *object, const Place *place, GError **error)
{
    const json_t *properties = json_object_get(schema, "properties");
    const json_t *others = json_object_get(schema, "additionalProperties");
    const char *key = NULL;
    json_t *member = NULL;

    json_object_foreach (object, key, member) {
        const Place here = { place, key, 0 };
        const json_t *property = json_object_get(properties, key) ?: others;
        if (json_is_false(property))
            return refuse(error, &here, "is not a field that this takes");
        if (json_is_object(property) && !check(property, member, &here, error))
            return false;
    }
    return true;
}

static bool check_object(const json_t *schema, json_t *object, const Place *place, GError **error)
{
    if (!check_members(schema, object, place, error))
        return false;

    const json_t *required = json_object_get(schema, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *key = json_string_value(json_array_get(required, i));
        if (!json_object_get(object, key))
            return refuse(error, &(Place){ place, key, 0 }, "is required");
    }

    json_t *properties = json_object_get(schema, "properties");
    const char *key = NULL;
    json_t *property = NULL;
    json_object_foreach (properties, key, property) {
        const json_t *fallback = json_object_get(property, "default");
        if (fallback && !json_object_get(object, key))
            json_object_set_new(object, key, json_deep_copy(fallback));
    }
    return true;
}

static bool check(const json_t *schema, json_t *value, const Place *place, GError **error)
{
    if (!check_type(json_object_get(schema, "type"), value, place, error) ||
        !check_choices(json_object_get(schema, "enum"), value, place, error))
        return false;

    switch (json_typeof(value)) {
    case JSON_STRING:
        return check_text(schema, value, place, error);
    case JSON_INTEGER:
    case JSON_REAL:
        return check_range(json_object_get(schema, "minimum"), json_object_get(schema, "maximum"),
                           json_number_value(value), "", place, error);
    case JSON_ARRAY:
        return check_list(schema, value, place, error);
    case JSON_OBJECT:
        return check_object(schema, value, place, error);
    default:
        return true;
    }
}

bool validate(const json_t *schema, json_t *value, GError **error)
{
    return check(schema, value, NULL, error);
}
