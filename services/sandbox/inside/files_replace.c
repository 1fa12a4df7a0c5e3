#include "services/sandbox/inside/files_replace.h"

#include "common/sandbox/files.h"
#include "common/text.h"
#include "services/sandbox/inside/files_text.h"

#include <inttypes.h>

enum { MAX_LINES_NAMED = 10 };

/* from is no further than the end of text. */
static const char *find(const GString *text, const char *from, const GString *wanted)
{
    return memmem(from, text->len - (size_t)(from - text->str), wanted->str, wanted->len);
}

static int64_t line_of(const GString *text, const char *at)
{
    return content_count_lines(text->str, (size_t)(at - text->str) + 1);
}

static GString *without_spaces(const GString *text)
{
    GString *squeezed = g_string_sized_new(text->len);
    for (size_t i = 0; i < text->len; i++)
        if (!g_ascii_isspace(text->str[i]))
            g_string_append_c(squeezed, text->str[i]);
    return squeezed;
}

/* Where wanted would begin if white space did not count, or NULL. */
static const char *find_loosely(const GString *text, const GString *wanted)
{
    g_autoptr(GString) bare_text = without_spaces(text);
    g_autoptr(GString) bare_wanted = without_spaces(wanted);
    const char *found = bare_wanted->len > 0 ? find(bare_text, bare_text->str, bare_wanted) : NULL;
    if (!found)
        return NULL;

    const char *at = text->str;
    for (ptrdiff_t to_skip = found - bare_text->str; to_skip > 0 || g_ascii_isspace(*at); at++)
        to_skip -= !g_ascii_isspace(*at);
    return at;
}

static bool fail_missing(const GString *text, const GString *old, GError **error)
{
    const char *near = find_loosely(text, old);
    if (near)
        return fail(error, APP_ERROR_INVALID,
                    "old_text differs in white space from the text at line %" PRId64
                    ". Read that again, and copy it exactly.",
                    line_of(text, near));
    if (strstr(old->str, "\uFFFD"))
        return fail(error, APP_ERROR_INVALID,
                    "old_text has \uFFFD, which stands for a byte that is not UTF-8 text and "
                    "cannot be matched. Choose text on one side of it.");
    return fail(error, APP_ERROR_INVALID,
                "old_text is not in the file. Read the file again, and copy the text exactly.");
}

/* Each match is looked for step bytes after the start of the last. */
static int64_t count_matches(const GString *text, const GString *old, size_t step, int64_t max,
                             GString *lines)
{
    int64_t count = 0;
    for (const char *at = text->str; count < max && (at = find(text, at, old)); at += step) {
        if (++count <= MAX_LINES_NAMED)
            g_string_append_printf(lines, "%s%" PRId64, count > 1 ? ", " : "", line_of(text, at));
        else if (count == MAX_LINES_NAMED + 1)
            g_string_append(lines, " and later");
    }
    return count;
}

static bool check_count(const GString *text, const GString *old, int64_t *count, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    int64_t found = count_matches(text, old, old->len, INT64_MAX, lines);
    if (found == 0)
        return fail_missing(text, old, error);

    /* "aa" is not unique in "aaa", though it can be replaced only once. */
    if (found == 1 && *count == 1)
        found = count_matches(text, old, 1, 2, g_string_truncate(lines, 0));
    if (*count > 0 && found != *count)
        return fail(error, APP_ERROR_INVALID,
                    "The number of matches is %" PRId64 ", not %" PRId64 " (at line %s). Add text "
                    "around old_text to single one out, or set count or replace_all.",
                    found, *count, lines->str);
    *count = found;
    return true;
}

/* Goes on in the file by as much as length bytes of its copy with LF. */
static const char *advance(const char *raw, size_t length)
{
    for (; length > 0; length--)
        raw += raw[0] == '\r' && raw[1] == '\n' ? 2 : 1;
    return raw;
}

static GString *with_crlf(const char *text)
{
    g_autoptr(GString) plain = content_with_lf(text, strlen(text));
    g_auto(GStrv) lines = g_strsplit(plain->str, "\n", 0);
    g_autofree char *joined = g_strjoinv("\r\n", lines);
    return g_string_new(joined);
}

GString *content_restyle(const char *text, const GString *old)
{
    GString *content = old && content_uses_crlf(old) ? with_crlf(text) : g_string_new(text);
    if (old && g_str_has_prefix(old->str, BYTE_ORDER_MARK) &&
        !g_str_has_prefix(text, BYTE_ORDER_MARK))
        g_string_prepend(content, BYTE_ORDER_MARK);
    return content;
}

/* NULL if that would lose something. */
static GString *without_style(const GString *content)
{
    size_t mark = g_str_has_prefix(content->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autoptr(GString) plain = content_with_lf(content->str + mark, content->len - mark);
    g_autoptr(GString) again = content_restyle(plain->str, content);
    return g_string_equal(again, content) ? g_steal_pointer(&plain) : NULL;
}

GString *content_for_editor(const GString *content)
{
    return without_style(content) ?: g_string_new(content->str);
}

GString *content_from_editor(const char *text, const GString *old)
{
    g_autoptr(GString) plain = old ? without_style(old) : NULL;
    return content_restyle(text, plain ? old : NULL);
}

GString *content_replace(const GString *content, Replacement *replacement, GError **error)
{
    g_autoptr(GString) text = content_with_lf(content->str, content->len);
    g_autoptr(GString) old = content_with_lf(replacement->old_text, strlen(replacement->old_text));
    if (!check_count(text, old, &replacement->count, error))
        return NULL;

    g_autoptr(GString) new = content_uses_crlf(content) ? with_crlf(replacement->new_text)
                                                        : g_string_new(replacement->new_text);
    if ((size_t)replacement->count * new->len > FILES_MAX_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "That would pass the limit of %d MiB.",
                         FILES_MAX_MIB);

    GString *result = g_string_sized_new(content->len);
    const char *raw = content->str;
    for (const char *at = text->str, *match = NULL; (match = find(text, at, old));
         at = match + old->len) {
        const char *raw_match = advance(raw, (size_t)(match - at));
        g_string_append_len(result, raw, raw_match - raw);
        g_string_append_len(result, new->str, (gssize) new->len);
        raw = advance(raw_match, old->len);
    }
    return g_string_append_len(result, raw, content->str + content->len - raw);
}
