#include "services/storage/records/csv.h"

#include <stdbool.h>

/* Where a comma is the decimal mark, a spreadsheet splits lines at these instead, and then takes no
 * notice of our quotes. So a cell may begin after any of them. */
#define OTHER_SEPARATORS ";\t\r\n"

static bool starts_formula(gunichar character)
{
    switch (character) {
    case '=':
    case '+':
    case '-':
    case '@':
    case U'＝': /* East Asian editions accept the full-width forms */
    case U'＋':
    case U'－':
    case U'＠':
        return true;
    default:
        return false;
    }
}

static void append_quoted(GString *out, const char *text)
{
    bool may_begin_cell = true;
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (may_begin_cell && starts_formula(character))
            g_string_append_c(out, '\'');
        if (character == '"')
            g_string_append_c(out, '"');
        g_string_append_unichar(out, character);

        bool is_skipped = character == '"' || g_unichar_isspace(character);
        may_begin_cell = strchr(OTHER_SEPARATORS, *at) || (may_begin_cell && is_skipped);
    }
    g_string_append_c(out, '"');
}

static bool is_plain(const char *text)
{
    return !*text || (g_ascii_isalnum(*text) && !strpbrk(text, "\"," OTHER_SEPARATORS));
}

void csv_append_row(GString *out, const char *const *cells, size_t n_cells)
{
    for (size_t i = 0; i < n_cells; i++) {
        const char *text = cells[i] ?: "";
        if (i > 0)
            g_string_append_c(out, ',');
        if (is_plain(text))
            g_string_append(out, text);
        else
            append_quoted(out, text);
    }
    g_string_append(out, "\r\n");
}
