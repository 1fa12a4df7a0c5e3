#include "common/text.h"

char *text_from_bytes(const char *bytes, size_t length)
{
    return g_utf8_make_valid(length > 0 ? bytes : "", (gssize)length);
}

static void drop_last_character(GString *text)
{
    g_string_truncate(text, (size_t)(g_utf8_prev_char(text->str + text->len) - text->str));
}

char *text_summary(const char *text, size_t max_chars)
{
    GString *line = g_string_new(NULL);
    size_t n_chars = 0;
    bool gap = false;

    for (const char *at = text; *at && n_chars <= max_chars; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isspace(character)) {
            gap = n_chars > 0;
        } else if (!g_unichar_iscntrl(character)) {
            if (gap)
                g_string_append_c(line, ' ');
            g_string_append_unichar(line, character);
            n_chars += gap ? 2 : 1;
            gap = false;
        }
    }
    if (n_chars > max_chars) {
        for (; n_chars >= max_chars && n_chars > 0; n_chars--)
            drop_last_character(line);
        g_string_append(line, "…");
    }
    return g_string_free(line, false);
}

size_t text_fit(const char *text, size_t max_bytes)
{
    size_t length = strnlen(text, max_bytes);
    while (length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

void text_append_file(GString *out, const char *content)
{
    if (g_str_has_prefix(content, BYTE_ORDER_MARK))
        content += strlen(BYTE_ORDER_MARK);
    for (const char *end = strchr(content, '\r'); end; end = strchr(content, '\r')) {
        g_string_append_len(out, content, end - content);
        g_string_append_c(out, '\n');
        content = end + (end[1] == '\n' ? 2 : 1);
    }
    g_string_append(out, content);
}

bool text_is_blank(const char *text)
{
    while (text && *text && g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return !text || !*text;
}

void markdown_append_literal(GString *markdown, const char *text)
{
    for (const char *at = text; *at; at++) {
        /* As itself, this white space could end a block, begin one, or be dropped. */
        bool is_at_edge = at == text || !at[1];
        if (g_ascii_isspace(*at) && (*at != ' ' || is_at_edge)) {
            g_string_append_printf(markdown, "&#%d;", *at);
            continue;
        }
        if (g_ascii_ispunct(*at))
            g_string_append_c(markdown, '\\');
        g_string_append_c(markdown, *at);
    }
}
