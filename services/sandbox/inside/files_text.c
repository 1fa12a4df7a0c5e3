#include "services/sandbox/inside/files_text.h"

#include "common/text.h"

#include <inttypes.h>

enum { SAMPLE_BYTES = 8192, MAX_LINE_BYTES = 1024 * 1024 };

/* One byte in ten of compressed data is a control character, and more of anything else binary. */
static bool looks_binary(const GString *content)
{
    size_t length = MIN(content->len, SAMPLE_BYTES);
    size_t n_controls = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)content->str[i];
        n_controls += byte < '\b' || (byte > '\r' && byte < ' ' && byte != '\x1b');
    }
    return n_controls > 3 + length / 32;
}

bool content_check_text(const GString *content, const char *name, GError **error)
{
    if (g_str_has_prefix(content->str, "\xFF\xFE") || g_str_has_prefix(content->str, "\xFE\xFF"))
        return fail(error, APP_ERROR_INVALID,
                    "%s is saved as UTF-16. Convert it first: iconv -f UTF-16 -t UTF-8", name);
    if (looks_binary(content))
        return fail(error, APP_ERROR_INVALID,
                    "%s is a binary file of %zu bytes, not UTF-8 text. Use the shell on it, or "
                    "give it to the person with send_file.",
                    name, content->len);
    return true;
}

static const char *next_line(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline + 1 : end;
}

int64_t content_count_lines(const char *bytes, size_t length)
{
    int64_t n_lines = 0;
    for (const char *at = bytes; at < bytes + length; at = next_line(at, bytes + length))
        n_lines++;
    return n_lines;
}

bool content_uses_crlf(const GString *content)
{
    int64_t lead = 0;
    for (size_t i = 0; i < content->len; i++)
        if (content->str[i] == '\n')
            lead += i > 0 && content->str[i - 1] == '\r' ? 1 : -1;
    return lead > 0;
}

GString *content_with_lf(const char *bytes, size_t length)
{
    GString *copy = g_string_sized_new(length);
    const char *end = bytes + length;
    for (const char *crlf = NULL; (crlf = memmem(bytes, (size_t)(end - bytes), "\r\n", 2));
         bytes = crlf + 1)
        g_string_append_len(copy, bytes, crlf - bytes);
    return g_string_append_len(copy, bytes, end - bytes);
}

typedef struct {
    int64_t last;
    bool is_cut; /* in the middle of a line */
    bool has_bad_bytes;
    bool has_lone_cr;
} Shown;

/* A first line that does not fit is given anyway, for the loop to trim and keep. */
static Shown append_lines(const char *at, const char *end, LineRange range, GString *out)
{
    Shown shown = { .last = range.first - 1 };
    for (; shown.last < range.last && !shown.is_cut; shown.last++, at = next_line(at, end)) {
        size_t length = (size_t)(next_line(at, end) - at);
        g_autoptr(GString) line = content_with_lf(at, MIN(length, MAX_LINE_BYTES));
        g_autofree char *text = text_from_bytes(line->str, line->len);
        if (shown.last >= range.first && out->len + strlen(text) > range.max_bytes)
            break;

        g_string_append(out, text);
        shown.is_cut = length > MAX_LINE_BYTES;
        shown.has_bad_bytes |= !shown.is_cut && strlen(text) != line->len;
        shown.has_lone_cr |= strchr(text, '\r') != NULL;
    }
    return shown;
}

static void begin_note(GString *out)
{
    g_string_append(out, out->len > 0 && out->str[out->len - 1] != '\n' ? "\n[" : "[");
}

static void append_notes(Shown shown, LineRange range, int64_t n_lines, GString *out)
{
    if (shown.has_bad_bytes) {
        begin_note(out);
        g_string_append(out, "Each byte that is not UTF-8 text is shown as \uFFFD.]");
    }
    if (shown.has_lone_cr) {
        begin_note(out);
        g_string_append(out,
                        "Some lines hold a lone carriage return; write it as \\r in an edit.]");
    }
    if (shown.is_cut) {
        begin_note(out);
        g_string_append(out, "That line is cut after 1 MiB; the shell can read the rest.]");
    }
    if (range.first > 1 || shown.last < n_lines) {
        begin_note(out);
        g_string_append_printf(out, "Lines %" PRId64 " to %" PRId64 " of %" PRId64 ".", range.first,
                               shown.last, n_lines);
        if (shown.last < range.last)
            g_string_append_printf(out, " Read on with start_line %" PRId64 ".", shown.last + 1);
        g_string_append_c(out, ']');
    }
}

bool content_show(const GString *content, LineRange range, GString *out, GError **error)
{
    const char *at = content->str;
    const char *end = at + content->len;
    if (g_str_has_prefix(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);

    int64_t n_lines = content_count_lines(at, (size_t)(end - at));
    if (range.last > 0 && range.last < range.first)
        return fail(error, APP_ERROR_INVALID, "end_line comes before start_line.");
    if (range.first > MAX(n_lines, 1))
        return fail(error, APP_ERROR_INVALID,
                    "start_line is past the end: the last line is %" PRId64 ".", n_lines);
    range.last = range.last > 0 ? MIN(range.last, n_lines) : n_lines;

    for (int64_t line = 1; line < range.first; line++)
        at = next_line(at, end);
    append_notes(append_lines(at, end, range, out), range, n_lines, out);
    return true;
}
