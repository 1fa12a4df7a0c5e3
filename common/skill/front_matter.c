#include "common/skill/front_matter.h"

#include "common/text.h"

#include <yaml.h>

enum { MAX_DEPTH = 16, MAX_KIB = 32 };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    json_t *fields;
    int depth;
    bool wants_value;
    char key[32]; /* whose value comes next; cut short, since only short ones are looked up */
} Reader;

/* Takes a key or a value of the top-level mapping. text is NULL unless it is a scalar. */
static void take_node(Reader *reader, const char *text)
{
    if (reader->wants_value && text)
        json_object_set_new(reader->fields, reader->key, json_string(text));
    else if (!reader->wants_value)
        g_strlcpy(reader->key, text ?: "", sizeof reader->key);
    reader->wants_value = !reader->wants_value;
}

static bool take_event(Reader *reader, const yaml_event_t *event, GError **error)
{
    yaml_event_type_t type = event->type;
    bool is_scalar = type == YAML_SCALAR_EVENT;
    bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
    if (type == YAML_ALIAS_EVENT)
        return fail(error, APP_ERROR_INVALID,
                    "The front matter has a YAML alias (*). Write its value out, or put quotes "
                    "around the text.");
    if (reader->depth == 0 && (is_scalar || type == YAML_SEQUENCE_START_EVENT))
        return fail(error, APP_ERROR_INVALID, "The front matter must be lines of `key: value`.");

    if (reader->depth == 1 && (is_scalar || opens)) {
        g_autofree char *text = is_scalar ? text_from_bytes((const char *)event->data.scalar.value,
                                                            event->data.scalar.length)
                                          : NULL;
        take_node(reader, text);
    }
    reader->depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
    return reader->depth <= MAX_DEPTH ||
           fail(error, APP_ERROR_INVALID, "The front matter nests more than %d deep.", MAX_DEPTH);
}

/* What is not YAML gives APP_ERROR_MALFORMED. */
static json_t *read_yaml(const char *yaml, GError **error)
{
    g_auto(yaml_parser_t) parser = { 0 };
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml, strlen(yaml));
    json_auto_t *fields = json_object();
    Reader reader = { .fields = fields };

    for (;;) {
        g_auto(yaml_event_t) event = { 0 };
        if (!yaml_parser_parse(&parser, &event))
            return fail_null(error, APP_ERROR_MALFORMED,
                             "The front matter is not YAML: in line %zu, %s.",
                             parser.problem_mark.line + 2, parser.problem ?: "it is too large");
        if (event.type == YAML_STREAM_END_EVENT)
            return json_incref(fields);
        if (!take_event(&reader, &event, error))
            return NULL;
    }
}

/* Many published skills have a line such as `description: Use when: asked`, which YAML forbids. A
 * folded block takes any text. */
static char *fold_values(const char *yaml)
{
    g_autoptr(GRegex) unquoted =
        g_regex_new("^([\\w-]++):[ \\t]++(?=[^\"'|>\\n])", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace(unquoted, yaml, -1, 0, "\\1: >-\n ", 0, NULL);
}

static json_t *read_leniently(const char *yaml, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *fields = read_yaml(yaml, &cause);
    if (error_is(cause, APP_ERROR_MALFORMED)) {
        g_autofree char *folded = fold_values(yaml);
        fields = folded ? read_yaml(folded, NULL) : NULL;
    }
    return fields ?: fail_null(error, APP_ERROR_INVALID, "%s", cause->message);
}

/* If this line is three dashes, returns where the next begins; otherwise NULL. */
static const char *after_dashes(const char *line)
{
    if (!g_str_has_prefix(line, "---"))
        return NULL;
    const char *end = line + 3 + strspn(line + 3, " \t");
    if (*end == '\n')
        return end + 1;
    return *end ? NULL : end;
}

json_t *front_matter_read(const char *text, const char **body, GError **error)
{
    const char *start = after_dashes(text);
    const char *end = start;
    while (end && !after_dashes(end))
        end = strchr(end, '\n') ? strchr(end, '\n') + 1 : NULL;
    if (!end)
        return fail_null(error, APP_ERROR_INVALID,
                         "It must begin with front matter: a line of ---, `name:` and "
                         "`description:`, and another line of ---.");
    if (end - start > (ptrdiff_t)MAX_KIB * 1024)
        return fail_null(error, APP_ERROR_INVALID, "The front matter may be at most %d KiB.",
                         MAX_KIB);

    *body = after_dashes(end);
    g_autofree char *yaml = g_strndup(start, (size_t)(end - start));
    return read_leniently(yaml, error);
}
