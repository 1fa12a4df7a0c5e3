/* Jansson's own reader fetches, checks and saves each byte through several calls, and then goes
 * over it again. That was most of the cost of a large message and of a model's stream. This one
 * accepts the same texts, and leaves it to Jansson to say what is wrong with the others. */
#include "common/json.h"
#include "common/json_plain.h"

enum { UNIT_DIGITS = 4, SAFE_DIGITS = 18 /* which always fit in 64 bits */ };

typedef struct {
    const char *at;
    const char *end;
    int depth;
} Reader;

/* A string's bytes: in the input, unless it had escapes. */
typedef struct {
    const char *bytes;
    size_t length;
    GString *unescaped;
} Text;

static void text_clear(Text *text)
{
    if (text->unescaped)
        g_string_free(text->unescaped, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Text, text_clear)

static json_t *read_value(Reader *reader);

/* NUL at the end, which is as much out of place as one in the text. */
static char peek(const Reader *reader)
{
    return *(reader->at < reader->end ? reader->at : "");
}

static bool take(Reader *reader, char wanted)
{
    bool is_next = peek(reader) == wanted;
    reader->at += is_next;
    return is_next;
}

static void skip_space(Reader *reader)
{
    while (take(reader, ' ') || take(reader, '\n') || take(reader, '\t') || take(reader, '\r'))
        continue;
}

static bool take_mark(Reader *reader, char mark)
{
    skip_space(reader);
    return take(reader, mark);
}

/* The code unit after a backslash, or 0 if there is none. */
static gunichar read_unit(Reader *reader)
{
    gunichar unit = 0;
    if (!take(reader, 'u'))
        return 0;
    for (int i = 0; i < UNIT_DIGITS; i++, reader->at++) {
        if (!g_ascii_isxdigit(peek(reader)))
            return 0;
        unit = unit * 16 + (gunichar)g_ascii_xdigit_value(*reader->at);
    }
    return unit;
}

static bool read_code_point(Reader *reader, GString *out)
{
    gunichar point = read_unit(reader);
    if (point >= 0xD800 && point <= 0xDBFF) {
        gunichar low = take(reader, '\\') ? read_unit(reader) : 0;
        if (low < 0xDC00 || low > 0xDFFF)
            return false;
        point = 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00);
    }
    g_string_append_unichar(out, point);
    return point != 0 && g_unichar_validate(point);
}

static bool read_escape(Reader *reader, GString *out)
{
    static const char meanings[UCHAR_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    const char meaning = meanings[(unsigned char)peek(reader)];
    if (!meaning)
        return read_code_point(reader, out);
    g_string_append_c(out, meaning);
    reader->at++;
    return true;
}

static size_t skip_plain(Reader *reader)
{
    size_t length = json_plain_length(reader->at, (size_t)(reader->end - reader->at));
    reader->at += length;
    return length;
}

/* From after the opening quote. */
static bool read_text(Reader *reader, Text *text)
{
    text->bytes = reader->at;
    text->length = skip_plain(reader);
    if (take(reader, '"'))
        return true;

    GString *out = text->unescaped = g_string_new_len(text->bytes, (gssize)text->length);
    while (take(reader, '\\')) {
        if (!read_escape(reader, out))
            return false;
        const char *plain = reader->at;
        g_string_append_len(out, plain, (gssize)skip_plain(reader));
    }
    text->bytes = out->str;
    text->length = out->len;
    return take(reader, '"');
}

static json_t *read_string(Reader *reader)
{
    g_auto(Text) text = { 0 };
    return read_text(reader, &text) ? json_stringn_nocheck(text.bytes, text.length) : NULL;
}

static bool is_in_number(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

/* Most are counts. Signs, fractions and limits are Jansson's business. */
static json_t *read_number(Reader *reader)
{
    const char *start = reader->at;
    json_int_t count = 0;
    while (g_ascii_isdigit(peek(reader)) && reader->at - start < SAFE_DIGITS)
        count = count * 10 + (*reader->at++ - '0');
    if (reader->at > start && !is_in_number(peek(reader)) &&
        (*start != '0' || reader->at == start + 1))
        return json_integer(count);

    while (is_in_number(peek(reader)))
        reader->at++;
    return json_loadb(start, (size_t)(reader->at - start), JSON_DECODE_ANY, NULL);
}

static json_t *read_word(Reader *reader, const char *word, json_t *meaning)
{
    while (*word)
        if (!take(reader, *word++))
            return NULL;
    return meaning;
}

static bool read_item(Reader *reader, json_t *array)
{
    return json_array_append_new(array, read_value(reader)) == 0;
}

static bool read_member(Reader *reader, json_t *object)
{
    g_auto(Text) key = { 0 };
    return take_mark(reader, '"') && read_text(reader, &key) && take_mark(reader, ':') &&
           json_object_setn_new_nocheck(object, key.bytes, key.length, read_value(reader)) == 0;
}

/* From after the opening bracket. Consumes the empty container. */
static json_t *fill(Reader *reader, json_t *empty, bool (*read_one)(Reader *, json_t *), char last)
{
    json_auto_t *container = empty;
    if (take_mark(reader, last))
        return g_steal_pointer(&container);
    do {
        if (!read_one(reader, container))
            return NULL;
    } while (take_mark(reader, ','));
    return take(reader, last) ? g_steal_pointer(&container) : NULL;
}

static json_t *read_by_first_byte(Reader *reader)
{
    if (take(reader, '"'))
        return read_string(reader);
    if (take(reader, '{'))
        return fill(reader, json_object(), read_member, '}');
    if (take(reader, '['))
        return fill(reader, json_array(), read_item, ']');
    switch (peek(reader)) {
    case 'n':
        return read_word(reader, "null", json_null());
    case 't':
        return read_word(reader, "true", json_true());
    case 'f':
        return read_word(reader, "false", json_false());
    default:
        return read_number(reader);
    }
}

static json_t *read_value(Reader *reader)
{
    skip_space(reader);
    json_t *value = ++reader->depth <= JSON_PARSER_MAX_DEPTH ? read_by_first_byte(reader) : NULL;
    reader->depth--;
    return value;
}

json_t *json_read(const char *bytes, size_t length)
{
    if (length == 0 || !g_utf8_validate_len(bytes, length, NULL))
        return NULL;
    Reader reader = { bytes, bytes + length, 0 };
    json_auto_t *value = read_value(&reader);
    skip_space(&reader);
    return reader.at == reader.end ? g_steal_pointer(&value) : NULL;
}
