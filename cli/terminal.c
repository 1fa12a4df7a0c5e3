#include "cli/terminal.h"

#include "common/error.h"
#include "common/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, REPLACEMENT_CHARACTER = 0xFFFD };

char *terminal_clean(const char *bytes, size_t length)
{
    g_autofree char *text = text_from_bytes(bytes, length);
    GString *clean = g_string_sized_new(length);

    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t' || !g_unichar_iscntrl(character))
            g_string_append_unichar(clean, character);
        else if (character != '\r')
            g_string_append_unichar(clean, REPLACEMENT_CHARACTER);
    }
    return g_string_free(clean, false);
}

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
    g_autofree char *clean = terminal_clean(text, strlen(text));
    fprintf(out, "%s%s%s", before, clean, after);
    fflush(out);
}

void terminal_write(FILE *out, const char *text)
{
    write_between(out, "", text, "");
}

bool terminal_takes_styles(FILE *out)
{
    return terminal_is(out) && text_is_blank(g_getenv("NO_COLOR")) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void terminal_write_styled(FILE *out, Style style, const char *text)
{
    static const char *const sequences[] = {
        [STYLE_DIM] = "\033[2m",   [STYLE_BOLD] = "\033[1m",   [STYLE_HEADING] = "\033[1;4m",
        [STYLE_CODE] = "\033[36m", [STYLE_GREEN] = "\033[32m", [STYLE_RED] = "\033[31m",
    };
    if (style != STYLE_PLAIN && terminal_takes_styles(out))
        write_between(out, sequences[style], text, "\033[0m");
    else
        terminal_write(out, text);
}

void terminal_line(FILE *out, Style style, const char *format, ...)
{
    if (!out)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    g_string_vprintf(line, format, args);
    va_end(args);
    terminal_write_styled(out, style, g_string_append_c(line, '\n')->str);
}

void terminal_complain(const GError *error)
{
    write_between(stderr, "covey: ", error->message, "\n");
}

bool terminal_flush(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, APP_ERROR_INTERNAL, "Cannot write to standard output.");
}

bool terminal_is(FILE *stream)
{
    return isatty(fileno(stream));
}

size_t terminal_columns(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}

static size_t character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

size_t terminal_width(const char *line)
{
    size_t width = 0;
    for (const char *at = line; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

void terminal_append_fitted(GString *out, const char *line, size_t columns)
{
    size_t used = terminal_width(line);
    if (used <= columns) {
        g_string_append(out, line);
    } else if (columns > 0) {
        const char *cut = line;
        for (used = 1; used + character_width(cut) <= columns; cut = g_utf8_next_char(cut))
            used += character_width(cut);
        g_string_append_len(out, line, cut - line);
        g_string_append(out, "…");
    }
    for (; used < columns; used++)
        g_string_append_c(out, ' ');
}
