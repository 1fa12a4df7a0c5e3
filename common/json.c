#include "common/json.h"

#include "common/error.h"
#include "common/json_count.h"
#include "common/text.h"

#include <errno.h>

enum { ESCAPE_LENGTH = 6 }; /* \uXXXX */

/* The code unit of the \u escape that starts at text, or -1. */
static int escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_LENGTH; i++) {
        int digit = g_ascii_xdigit_value(text[i]);
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static bool is_high_surrogate(int unit)
{
    return unit >= 0xD800 && unit <= 0xDBFF;
}

static bool is_low_surrogate(int unit)
{
    return unit >= 0xDC00 && unit <= 0xDFFF;
}

/* Applies text_from_bytes()'s rule to what is written as an escape. */
static void replace_bad_escapes(char *text)
{
    for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
        int unit = escaped_unit(at);
        if (is_high_surrogate(unit) && is_low_surrogate(escaped_unit(at + ESCAPE_LENGTH)))
            at += ESCAPE_LENGTH;
        else if (unit == 0 || is_high_surrogate(unit) || is_low_surrogate(unit))
            memcpy(at + 2, (char[]){ 'F', 'F', 'F', 'D' }, 4);
    }
}

static const char *skip_string(const char *quote)
{
    const char *at = quote + 1;
    while (*at && *at != '"')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static bool is_huge_integer(const char *number, size_t length)
{
    char *end = NULL;
    errno = 0;
    g_ascii_strtoll(number, &end, 10);
    return errno == ERANGE && end == number + length;
}

/* Jansson refuses a whole document for one integer beyond 64 bits, such as the `maximum` in many
 * tools' schemas. With a fraction it is read as JavaScript reads it. Caller frees. */
static char *widen_huge_integers(const char *text)
{
    GString *widened = g_string_new(NULL);
    for (const char *at = text, *end = NULL; *at; at = end) {
        size_t n_digits = strspn(at, "0123456789+-.eE");
        end = *at == '"' ? skip_string(at) : at + MAX(n_digits, 1);
        g_string_append_len(widened, at, end - at);
        if (n_digits > 0 && is_huge_integer(at, n_digits))
            g_string_append(widened, ".0");
    }
    return g_string_free(widened, false);
}

static json_t *parse_repaired(const char *bytes, size_t length, json_error_t *cause)
{
    g_autofree char *text = text_from_bytes(bytes, length);
    replace_bad_escapes(text);
    size_t skipped = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autofree char *widened = widen_huge_integers(text + skipped);
    return json_loads(widened, JSON_DECODE_ANY, cause);
}

bool json_fits_depth(json_t *value, int levels)
{
    if (!json_is_object(value) && !json_is_array(value))
        return true;
    if (levels == 0)
        return false;

    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_fits_depth(json_array_get(value, i), levels - 1))
            return false;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!json_fits_depth(json_object_iter_value(at), levels - 1))
            return false;
    return true;
}

json_t *json_parse_within(const char *bytes, size_t length, int max_depth, GError **error)
{
    json_error_t cause;
    json_auto_t *value = json_loadb(bytes, length, JSON_DECODE_ANY, &cause);
    if (!value)
        value = parse_repaired(bytes, length, &cause);

    if (!value && json_error_code(&cause) != json_error_stack_overflow) {
        /* Jansson goes on to quote the input, which may be a password. */
        const char *quote = strstr(cause.text, " near ");
        int shown = quote ? (int)(quote - cause.text) : (int)strlen(cause.text);
        return fail_null(error, APP_ERROR_MALFORMED, "Invalid JSON at line %d, column %d: %.*s.",
                         cause.line, cause.column, shown, cause.text);
    }
    /* Each level takes two brackets, so short input needs no walk. */
    if (!value || (length > (size_t)max_depth * 2 && !json_fits_depth(value, max_depth)))
        return fail_null(error, APP_ERROR_INVALID, "JSON may have at most %d levels of nesting.",
                         max_depth);
    return g_steal_pointer(&value);
}

json_t *json_parse(const char *bytes, size_t length, GError **error)
{
    if (!json_fits_count(bytes, length))
        return fail_null(error, APP_ERROR_INVALID,
                         "JSON may have at most " JSON_MAX_VALUES_TEXT " values.");
    return json_parse_within(bytes, length, JSON_MAX_DEPTH, error);
}

json_t *json_from_bytes(const char *bytes, size_t length)
{
    g_autofree char *text = text_from_bytes(bytes, length);
    return json_string(text);
}

bool json_list_has(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_strcmp0(json_string_value(json_array_get(list, i)), text) == 0)
            return true;
    return false;
}

json_t *json_list_find(const json_t *list, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_has_text(json_array_get(list, i), key, text))
            return json_array_get(list, i);
    return NULL;
}

void json_release(void *value)
{
    json_decref(value);
}
