#include "services/missions/workflows/text.h"

#include "common/prose.h"
#include "common/text.h"

#define REFERENCE_CHARS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
#define BLANKS " \t\r\n"
#define MARKS BLANKS "*_`#\"'.!"
#define FENCE "```"

/* References */

bool reference_is_valid(const char *reference)
{
    return g_ascii_isalpha(*reference) && !reference[strspn(reference, REFERENCE_CHARS)];
}

/* If a reference in braces starts at text, returns it and sets end to what follows. */
static char *read_reference(const char *text, const char **end)
{
    const char *start = text + 2 + strspn(text + 2, " ");
    size_t length = strspn(start, REFERENCE_CHARS);
    const char *close = start + length + strspn(start + length, " ");
    if (!g_ascii_isalpha(*start) || strncmp(close, "}}", 2) != 0)
        return NULL;
    *end = close + 2;
    return g_strndup(start, length);
}

static bool check_size(const GString *text, GError **error)
{
    return text->len <= MAX_TEXT_BYTES ||
           fail(error, APP_ERROR_TOO_LARGE, "Filled in, its text would pass the limit of %d bytes.",
                MAX_TEXT_BYTES);
}

bool template_fill(const char *template, Resolver resolve, void *data, GString *out, GError **error)
{
    const char *rest = template;
    for (const char *open; (open = strstr(rest, "{{"));) {
        bool is_escaped = open > rest && open[-1] == '\\';
        g_string_append_len(out, rest, open - rest - is_escaped);
        g_autofree char *reference = is_escaped ? NULL : read_reference(open, &rest);
        if (!reference) {
            rest = open + 1;
            g_string_append_c(out, '{');
        } else if (!resolve(reference, out, data, error) || !check_size(out, error)) {
            return false;
        }
    }
    return check_size(g_string_append(out, rest), error);
}

/* Fields and items */

/* The content of its first code block, where models like to put what was asked for; or all of it.
 */
static char *unwrap(const char *text)
{
    const char *open = g_str_has_prefix(text, FENCE) ? text : strstr(text, "\n" FENCE);
    const char *start = open ? strchr(open + 1, '\n') : NULL;
    const char *end = start ? strstr(start, "\n" FENCE) : NULL;
    return g_strstrip(end ? g_strndup(start, (size_t)(end - start)) : g_strdup(text));
}

char *value_field(const char *text, const char *path)
{
    g_autofree char *content = unwrap(text);
    json_auto_t *whole = json_parse(content, strlen(content), NULL);
    g_auto(GStrv) keys = g_strsplit(path, ".", 0);
    const json_t *part = whole;
    for (char **key = keys; part && *key; key++) {
        guint64 index = 0;
        bool is_index =
            json_is_array(part) && g_ascii_string_to_unsigned(*key, 10, 0, G_MAXINT, &index, NULL);
        part = is_index ? json_array_get(part, index) : json_object_get(part, *key);
    }
    return part ? json_format_plain(part) : NULL;
}

/* As "Here they are:" does, above a bullet. */
static bool introduces_list(const char *line, const char *rest)
{
    return prose_skip_bullet(line) == line && prose_skip_bullet(rest) != rest &&
           (*line == '#' || g_str_has_suffix(line, ":") || g_str_has_suffix(line, ":**"));
}

/* Stops once there are too many. */
static json_t *split_lines(const char *text)
{
    json_t *items = json_array();
    while (*text && json_array_size(items) <= MAX_ITEMS) {
        size_t length = strcspn(text, "\r\n");
        g_autofree char *line = g_strstrip(g_strndup(text, length));
        text += length + strspn(text + length, BLANKS);
        if (*line && !introduces_list(line, text))
            json_array_append_new(items, json_string(prose_skip_bullet(line)));
    }
    return items;
}

static json_t *texts_of(const json_t *array)
{
    json_t *items = json_array();
    for (size_t i = 0; i < json_array_size(array) && i <= MAX_ITEMS; i++) {
        g_autofree char *item = json_format_plain(json_array_get(array, i));
        json_array_append_new(items, json_string(item));
    }
    return items;
}

/* A line may begin with a Markdown link or a [tag], but not as these do. */
static bool begins_as_json(const char *text)
{
    if (*text != '[')
        return *text == '{';
    char next = text[1 + strspn(text + 1, BLANKS)];
    return next == '"' || next == '{';
}

json_t *value_items(const char *text, GError **error)
{
    g_autofree char *content =
        unwrap(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    json_auto_t *parsed = json_parse(content, strlen(content), NULL);
    if (!json_is_array(parsed) && begins_as_json(content))
        return fail_null(error, APP_ERROR_INVALID,
                         "Its list begins as JSON, and is not a whole JSON array.");

    json_auto_t *items = json_is_array(parsed) ? texts_of(parsed) : split_lines(content);
    if (json_array_size(items) > MAX_ITEMS)
        return fail_null(error, APP_ERROR_TOO_MANY, "Its list passes the limit of %d items.",
                         MAX_ITEMS);
    return json_incref(items);
}

/* Tests */

const char *const comparisons[] = { "equals", "contains", "starts_with", "ends_with", NULL };

static char *bare(const char *text)
{
    text += strspn(text, MARKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(MARKS, text[length - 1]))
        length--;
    return g_utf8_casefold(text, (gssize)length);
}

bool value_passes(const char *text, const char *comparison, const char *wanted)
{
    bool is_inside = g_str_equal(comparison, "contains");
    g_autofree char *whole = is_inside ? g_utf8_casefold(text, -1) : bare(text);
    g_autofree char *part = is_inside ? g_utf8_casefold(wanted, -1) : bare(wanted);
    if (is_inside)
        return strstr(whole, part) != NULL;
    if (g_str_equal(comparison, "equals") || !*part)
        return g_str_equal(whole, part);
    return g_str_equal(comparison, "starts_with") ? g_str_has_prefix(whole, part)
                                                  : g_str_has_suffix(whole, part);
}
