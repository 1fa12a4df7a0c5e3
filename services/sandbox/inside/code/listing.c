#include "services/sandbox/inside/code/listing.h"

#include "common/text.h"

enum { QUOTE_CHARS = 200, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

static bool ends_their_line(const Language *language, const char *at)
{
    if (*at == '\n' || *at == '\r')
        return *at == '\n' || at[1] != '\n';
    if (!language->breaks_at_separators || !(*at & 0x80))
        return false;
    return g_utf8_get_char(at) == LINE_SEPARATOR || g_utf8_get_char(at) == PARAGRAPH_SEPARATOR;
}

static void add_line(GArray *lines, size_t offset)
{
    g_array_append_val(lines, offset);
}

Listing *listing_new(const Language *language, const char *bytes, size_t length)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (length < mark || memcmp(bytes, BYTE_ORDER_MARK, mark) != 0)
        mark = 0;
    size_t skipped = language->counts_mark ? 0 : mark;

    Listing *listing = g_new(Listing, 1);
    listing->text = text_from_bytes(bytes + skipped, length - skipped);
    listing->length = strlen(listing->text);
    listing->their_lines = g_array_new(false, false, sizeof(size_t));
    listing->our_lines = g_array_new(false, false, sizeof(size_t));
    add_line(listing->their_lines, 0);
    add_line(listing->our_lines, mark - skipped);
    for (const char *at = listing->text; *at; at = g_utf8_next_char(at)) {
        size_t next = (size_t)(g_utf8_next_char(at) - listing->text);
        if (ends_their_line(language, at))
            add_line(listing->their_lines, next);
        if (*at == '\n')
            add_line(listing->our_lines, next);
    }
    return listing;
}

void listing_free(Listing *listing)
{
    g_free(listing->text);
    g_array_unref(listing->their_lines);
    g_array_unref(listing->our_lines);
    g_free(listing);
}

static const char *line_start(const Listing *listing, const GArray *lines, int64_t index)
{
    bool is_there = index >= 0 && index < lines->len;
    return listing->text + (is_there ? g_array_index(lines, size_t, index) : listing->length);
}

static int64_t line_holding(const Listing *listing, const GArray *lines, const char *at)
{
    int64_t low = 0;
    for (int64_t high = lines->len; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        if (line_start(listing, lines, middle) <= at)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static int count_units(const char *character)
{
    return g_utf8_get_char(character) > G_MAXUINT16 ? 2 : 1;
}

Spot listing_spot(const Listing *listing, const json_t *position)
{
    const char *at = line_start(listing, listing->their_lines, json_get_int(position, "line"));
    for (int64_t left = json_get_int(position, "character"); left > 0 && !strchr("\r\n", *at);
         at = g_utf8_next_char(at))
        left -= count_units(at);

    int64_t line = line_holding(listing, listing->our_lines, at);
    const char *start = line_start(listing, listing->our_lines, line);
    return (Spot){ line + 1, g_utf8_strlen(start, MAX(at - start, 0)) + 1 };
}

json_t *listing_position(const Listing *listing, const char *at)
{
    int64_t line = line_holding(listing, listing->their_lines, at);
    int64_t units = 0;
    for (const char *before = line_start(listing, listing->their_lines, line); before < at;
         before = g_utf8_next_char(before))
        units += count_units(before);
    return json_pack("{s:I, s:I}", "line", (json_int_t)line, "character", (json_int_t)units);
}

char *listing_quote(const Listing *listing, int64_t line)
{
    const char *start = line_start(listing, listing->our_lines, line - 1);
    g_autofree char *whole = g_strndup(start, strcspn(start, "\n"));
    return text_summary(whole, QUOTE_CHARS);
}

static bool is_in_word(const char *character)
{
    gunichar code = g_utf8_get_char(character);
    return code == '_' || code == '$' || g_unichar_isalnum(code) || g_unichar_ismark(code);
}

const char *listing_find(const Listing *listing, Spot from, const char *word)
{
    const char *start = line_start(listing, listing->our_lines, from.line - 1);
    int64_t column = 1;
    for (const char *at = start; *at && *at != '\n'; at = g_utf8_next_char(at))
        if (column++ >= from.column && strncmp(at, word, strlen(word)) == 0 &&
            !is_in_word(at + strlen(word)) && (at == start || !is_in_word(g_utf8_prev_char(at))))
            return at;
    return NULL;
}

char *listing_last_word(const char *symbol)
{
    const char *end = symbol + strcspn(symbol, "(<");
    while (end > symbol && !is_in_word(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    const char *start = end;
    while (start > symbol && is_in_word(g_utf8_prev_char(start)))
        start = g_utf8_prev_char(start);
    return g_strndup(start, (size_t)(end - start));
}
