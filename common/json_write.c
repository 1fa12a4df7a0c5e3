/* Jansson's own writer decodes each character, and formats each container's address to look for
 * cycles. That took most of the time of a page of records, and our values have no cycles. */
#include "common/json.h"

#include <inttypes.h>
#include <math.h>

/* Not UTF-8, so no object that was parsed or built in the usual way has this key. */
#define WRITTEN "\xFF"

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

static size_t plain_length(const char *text, size_t length)
{
    enum { BLOCK = 16 }; /* which the compiler tests in a few instructions */
    size_t at = 0;
    for (; at + BLOCK <= length; at += BLOCK) {
        unsigned char found = 0;
        for (size_t i = 0; i < BLOCK; i++)
            found |= needs_escape((unsigned char)text[at + i]);
        if (found)
            break;
    }
    while (at < length && !needs_escape((unsigned char)text[at]))
        at++;
    return at;
}

static void append_escape(GString *out, char byte)
{
    static const char bytes[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *found = byte ? strchr(bytes, byte) : NULL;
    if (!found) {
        g_string_append_printf(out, "\\u%04X", (unsigned)byte);
        return;
    }
    g_string_append_c(out, '\\');
    g_string_append_c(out, letters[found - bytes]);
}

void json_append_text(GString *out, const char *text, size_t length)
{
    g_string_append_c(out, '"');
    for (size_t at = 0; at < length; at++) {
        size_t plain = plain_length(text + at, length - at);
        g_string_append_len(out, text + at, (gssize)plain);
        at += plain;
        if (at < length)
            append_escape(out, text[at]);
    }
    g_string_append_c(out, '"');
}

/* With the fewest digits that read back as the same number. */
void json_append_real(GString *out, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], number), NULL) == number)
            break;
    g_string_append(out, isfinite(number) ? text : "null");
    if (isfinite(number) && !strpbrk(text, ".e"))
        g_string_append(out, ".0");
}

static void append_integer(GString *out, int64_t number)
{
    char text[sizeof "-9223372036854775808"];
    g_snprintf(text, sizeof text, "%" PRId64, number);
    g_string_append(out, text);
}

static void append_array(GString *out, const json_t *array)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        json_append(out, json_array_get(array, i));
    }
    g_string_append_c(out, ']');
}

static void append_object(GString *out, json_t *object)
{
    void *first = json_object_iter(object);
    if (first && g_str_equal(json_object_iter_key(first), WRITTEN)) {
        const json_t *text = json_object_iter_value(first);
        g_string_append_len(out, json_string_value(text), (gssize)json_string_length(text));
        return;
    }
    g_string_append_c(out, '{');
    for (void *at = first; at; at = json_object_iter_next(object, at)) {
        if (at != first)
            g_string_append_c(out, ',');
        json_append_text(out, json_object_iter_key(at), json_object_iter_key_len(at));
        g_string_append_c(out, ':');
        json_append(out, json_object_iter_value(at));
    }
    g_string_append_c(out, '}');
}

void json_append(GString *out, const json_t *value)
{
    if (json_is_string(value))
        json_append_text(out, json_string_value(value), json_string_length(value));
    else if (json_is_object(value))
        append_object(out, (json_t *)value);
    else if (json_is_array(value))
        append_array(out, value);
    else if (json_is_integer(value))
        append_integer(out, json_integer_value(value));
    else if (json_is_real(value))
        json_append_real(out, json_real_value(value));
    else if (value)
        g_string_append(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
}

char *json_format(const json_t *value)
{
    GString *out = g_string_new(NULL);
    json_append(out, value);
    return g_string_free(out, false);
}

char *json_format_plain(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_format(value);
}

GBytes *json_format_bytes(const json_t *value)
{
    if (!value)
        return NULL;
    GString *out = g_string_new(NULL);
    json_append(out, value);
    return g_string_free_to_bytes(out);
}

json_t *json_written(const GString *text)
{
    json_t *value = json_object();
    json_object_set_new_nocheck(value, WRITTEN, json_stringn_nocheck(text->str, text->len));
    return value;
}
