#include "common/sse.h"

#include "common/text.h"

struct SseParser {
    SseHandler handle;
    void *handler_data;
    GString *line; /* the start of a line whose end has not arrived */
    GString *name;
    GString *id;
    GString *data;
    guint64 retry_ms;
    bool has_data;
    bool past_first_line;
    bool after_cr; /* an LF that comes next ends no further line */
};

SseParser *sse_new(SseHandler handle, void *data)
{
    SseParser *parser = g_new(SseParser, 1);
    *parser = (SseParser){
        .handle = handle,
        .handler_data = data,
        .line = g_string_new(NULL),
        .name = g_string_new(NULL),
        .id = g_string_new(NULL),
        .data = g_string_new(NULL),
    };
    return parser;
}

void sse_free(SseParser *parser)
{
    if (!parser)
        return;
    g_string_free(parser->line, true);
    g_string_free(parser->name, true);
    g_string_free(parser->id, true);
    g_string_free(parser->data, true);
    g_free(parser);
}

static bool dispatch(SseParser *parser)
{
    const SseEvent event = { parser->name->str, parser->id->str, parser->data->str,
                             parser->data->len };
    bool go_on = !parser->has_data || parser->handle(&event, parser->handler_data);
    g_string_truncate(parser->name, 0);
    g_string_truncate(parser->data, 0);
    parser->has_data = false;
    return go_on;
}

static bool is_named(const char *field, size_t length, const char *name)
{
    return length == strlen(name) && memcmp(field, name, length) == 0;
}

/* A comment is a field without a name, and is ignored like any other unknown one. */
static void read_field(SseParser *parser, const char *line, const char *end)
{
    const char *colon = memchr(line, ':', (size_t)(end - line));
    size_t name_length = (size_t)((colon ? colon : end) - line);
    const char *value = colon ? colon + 1 : end;
    if (value < end && *value == ' ')
        value++;

    if (is_named(line, name_length, "data")) {
        if (parser->has_data)
            g_string_append_c(parser->data, '\n');
        g_string_append_len(parser->data, value, end - value);
        parser->has_data = true;
    } else if (is_named(line, name_length, "event")) {
        g_string_append_len(g_string_truncate(parser->name, 0), value, end - value);
    } else if (is_named(line, name_length, "retry")) {
        g_autofree char *digits = g_strndup(value, (size_t)(end - value));
        g_ascii_string_to_unsigned(digits, 10, 0, G_MAXINT, &parser->retry_ms, NULL);
    } else if (is_named(line, name_length, "id") && !memchr(value, '\0', (size_t)(end - value))) {
        g_string_append_len(g_string_truncate(parser->id, 0), value, end - value);
    }
}

/* Takes the last piece of a line. A line that arrived whole is read where it lies. */
static bool end_line(SseParser *parser, const char *line, const char *end)
{
    if (parser->line->len > 0) {
        g_string_append_len(parser->line, line, end - line);
        line = parser->line->str;
        end = line + parser->line->len;
    }
    const size_t mark = strlen(BYTE_ORDER_MARK);
    if (!parser->past_first_line && (size_t)(end - line) >= mark &&
        memcmp(line, BYTE_ORDER_MARK, mark) == 0)
        line += mark;
    parser->past_first_line = true;

    bool blank = line == end;
    if (!blank)
        read_field(parser, line, end);
    g_string_truncate(parser->line, 0);
    return !blank || dispatch(parser);
}

static const char *find_or_end(const char *from, const char *end, char byte)
{
    const char *found = memchr(from, byte, (size_t)(end - from));
    return found ? found : end;
}

bool sse_feed(SseParser *parser, const char *bytes, size_t length)
{
    if (length == 0)
        return true;

    /* The next CR and LF are each kept until passed, so no byte is searched twice for either. */
    const char *end = bytes + length;
    const char *cr = find_or_end(bytes, end, '\r');
    const char *lf = find_or_end(bytes, end, '\n');
    for (const char *at = bytes; at < end;) {
        cr = cr < at ? find_or_end(at, end, '\r') : cr;
        lf = lf < at ? find_or_end(at, end, '\n') : lf;
        const char *stop = MIN(cr, lf);
        bool ends_crlf = parser->after_cr && at == lf;
        parser->after_cr = cr < lf;
        if (stop == end) {
            g_string_append_len(parser->line, at, end - at);
            break;
        }
        if (!ends_crlf && !end_line(parser, at, stop))
            return false;
        at = stop + 1;
    }
    return true;
}

int64_t sse_retry_ms(const SseParser *parser)
{
    return (int64_t)parser->retry_ms;
}

bool sse_finish(SseParser *parser)
{
    const char *nothing = "";
    return end_line(parser, nothing, nothing) && dispatch(parser);
}
