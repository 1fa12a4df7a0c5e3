#include "common/yaml.h"

#include "common/error.h"
#include "common/json_count.h"
#include "common/text.h"

#include <yaml.h>

enum { MAX_TAG_DIRECTIVES = 100 };

typedef struct {
    const YamlSource *source;
    yaml_parser_t parser;
    yaml_event_t event; /* the one being looked at */
    const char *bytes;
    size_t length;
    int n_values;
    GError **error;
} Reader;

static void reader_clear(Reader *reader)
{
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static size_t line_of(const Reader *reader, yaml_mark_t mark)
{
    return reader->source->lines_before + mark.line + 1;
}

static void *refuse(Reader *reader, const char *fault, const char *advice)
{
    return fail_null(reader->error, APP_ERROR_INVALID, "%s %s in line %zu.%s",
                     reader->source->subject, fault, line_of(reader, reader->event.start_mark),
                     advice);
}

/* libyaml's own words say nothing of the slips that copying from a page or a chat makes. */
static const char *advice_on(const Reader *reader, const char *problem)
{
    static const char no_break_space[] = "\u00A0";
    if (memmem(reader->bytes, reader->length, no_break_space, strlen(no_break_space)))
        return " It holds no-break spaces, which YAML does not take for spaces: retype them.";
    if (!strstr(problem, "cannot start any token"))
        return "";
    return g_strstr_len(reader->bytes, (gssize)MIN(reader->length, 8), "```")
               ? " Remove the lines of ``` around it."
               : " Indent with spaces, not tabs, and quote text that begins with @, % or `.";
}

static bool advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;

    const char *problem = reader->parser.problem ?: "it is too large";
    if (reader->parser.error == YAML_READER_ERROR)
        return fail(reader->error, APP_ERROR_MALFORMED,
                    "%s is not plain UTF-8 text: at byte %zu, %s.", reader->source->subject,
                    reader->parser.problem_offset + 1, problem);
    return fail(reader->error, APP_ERROR_MALFORMED, "%s is not YAML: in line %zu, %s.%s",
                reader->source->subject, line_of(reader, reader->parser.problem_mark), problem,
                advice_on(reader, problem));
}

/* Caller frees. */
static char *scalar_text(const yaml_event_t *event)
{
    return text_from_bytes((const char *)event->data.scalar.value, event->data.scalar.length);
}

/* NULL if it is text. Numbers are those of JSON, so 007 and 0x1F stay as they were written. */
static json_t *typed_value(const char *text)
{
    if (!*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0)
        return json_null();
    if (g_ascii_strcasecmp(text, "true") == 0)
        return json_true();
    if (g_ascii_strcasecmp(text, "false") == 0)
        return json_false();
    return g_ascii_isdigit(text[*text == '-']) ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

/* A tag is no part of the text, so `command: ! grep -q x` would run with the opposite meaning. */
static json_t *read_scalar(Reader *reader)
{
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (tag && !g_str_equal(tag, YAML_STR_TAG) && !reader->source->loose)
        return refuse(reader, "has a YAML tag (!)",
                      " Leave it out, or put quotes around the text.");

    g_autofree char *text = scalar_text(&reader->event);
    bool is_typed = reader->event.data.scalar.plain_implicit && !reader->source->loose;
    return (is_typed ? typed_value(text) : NULL) ?: json_string(text);
}

/* These begin at a value's first event, and stop at its last. */
static json_t *read_value(Reader *reader, int depth);

static json_t *read_sequence(Reader *reader, int depth)
{
    json_auto_t *list = json_array();
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return g_steal_pointer(&list);
        if (json_array_append_new(list, read_value(reader, depth)) != 0)
            break;
    }
    return NULL;
}

/* Caller frees. */
static char *read_key(Reader *reader, int depth)
{
    if (reader->event.type == YAML_SCALAR_EVENT)
        return scalar_text(&reader->event);
    if (!reader->source->loose && reader->event.type != YAML_ALIAS_EVENT)
        return refuse(reader, "has a key that is not text", " Quote text that begins with {.");
    json_auto_t *skipped = read_value(reader, depth);
    return skipped ? g_strdup("") : NULL;
}

static json_t *read_mapping(Reader *reader, int depth)
{
    json_auto_t *object = json_object();
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return g_steal_pointer(&object);
        g_autofree char *key = read_key(reader, depth);
        if (!key)
            break;
        if (!reader->source->loose && json_object_get(object, key))
            return refuse(reader, "repeats a key", "");
        if (!advance(reader) || json_object_set_new(object, key, read_value(reader, depth)) != 0)
            break;
    }
    return NULL;
}

static json_t *read_value(Reader *reader, int depth)
{
    yaml_event_type_t type = reader->event.type;
    if (++reader->n_values > JSON_MAX_VALUES)
        return refuse(reader, "passes the limit of " JSON_MAX_VALUES_TEXT " values", "");
    if (type == YAML_SCALAR_EVENT)
        return read_scalar(reader);
    if (type == YAML_ALIAS_EVENT)
        return refuse(reader, "has a YAML alias (*)",
                      " Write its value out, or put quotes around the text.");
    if (depth == YAML_MAX_DEPTH)
        return fail_null(reader->error, APP_ERROR_INVALID, "%s nests more than %d deep.",
                         reader->source->subject, YAML_MAX_DEPTH);
    return (type == YAML_SEQUENCE_START_EVENT ? read_sequence : read_mapping)(reader, depth + 1);
}

static int count_of(const char *bytes, size_t length, const char *word, size_t word_length)
{
    int count = 0;
    const char *end = bytes + length;
    for (; (bytes = memmem(bytes, (size_t)(end - bytes), word, word_length)); bytes++)
        count++;
    return count;
}

/* libyaml compares each with all before it, and gives no event until it has read the last. */
static bool has_few_directives(const char *bytes, size_t length)
{
    static const char narrow[] = "%TAG";
    static const char wide[] = "%\0T\0A\0G"; /* UTF-16, in either order */
    return count_of(bytes, length, narrow, sizeof narrow - 1) +
               count_of(bytes, length, wide, sizeof wide - 1) <=
           MAX_TAG_DIRECTIVES;
}

/* Documents with nothing in them, as after a last line of ---, do not count. */
json_t *yaml_parse_part(const char *bytes, size_t length, const YamlSource *source, GError **error)
{
    if (!has_few_directives(bytes ?: "", length))
        return fail_null(error, APP_ERROR_INVALID, "%s may say %%TAG at most %d times.",
                         source->subject, MAX_TAG_DIRECTIVES);

    g_auto(Reader) reader = {
        .source = source, .bytes = bytes ?: "", .length = length, .error = error
    };
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)(bytes ?: ""), length);

    json_auto_t *document = json_null();
    while (advance(&reader)) {
        if (reader.event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&document);
        if (reader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(&reader))
            break;
        if (reader.event.type == YAML_SCALAR_EVENT && reader.event.data.scalar.length == 0)
            continue;
        if (!json_is_null(document))
            return refuse(&reader, "has a second document", "");
        document = read_value(&reader, 0);
        if (!document)
            break;
    }
    return NULL;
}

/* libyaml reads most JSON, but not the pairs of \u escapes in which that writes emoji. */
static json_t *parse_as_json(const char *bytes, size_t length)
{
    if (!json_fits_count(bytes, length))
        return NULL;
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = length >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    json_auto_t *value = json_loadb(bytes + start, length - start, JSON_REJECT_DUPLICATES, NULL);
    return value && json_fits_depth(value, YAML_MAX_DEPTH) ? g_steal_pointer(&value) : NULL;
}

json_t *yaml_parse_bytes(const char *bytes, size_t length, GError **error)
{
    if (length > (size_t)YAML_MAX_KIB * 1024)
        return fail_null(error, APP_ERROR_INVALID, "The file may be at most %d KiB.", YAML_MAX_KIB);

    g_autoptr(GError) cause = NULL;
    const YamlSource source = { .subject = "The file" };
    json_t *value =
        parse_as_json(bytes ?: "", length) ?: yaml_parse_part(bytes, length, &source, &cause);
    return value ?: fail_null(error, APP_ERROR_INVALID, "%s", cause->message);
}
