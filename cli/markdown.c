#include "cli/markdown.h"

#include "cli/terminal.h"

enum { MAX_HELD_BYTES = 400, MAX_HEADING_LEVEL = 6 };

/* The unwritten part of one line. The functions that write some of it return how many bytes they
 * used, which is 0 if they must see more. */
typedef struct {
    FILE *out;
    const char *text;
    size_t length; /* without the line's end */
    bool may_grow;
} Line;

static size_t write_part(const Line *line, Style style, size_t from, size_t to)
{
    g_autofree char *part = g_strndup(line->text + from, to - from);
    terminal_write_styled(line->out, style, part);
    return to;
}

static size_t write_span(const Line *line, const char *mark, Style style)
{
    size_t width = strlen(mark);
    const char *inside = line->text + width;
    const char *end = g_strstr_len(inside, (gssize)MIN(line->length - width, MAX_HELD_BYTES), mark);
    if (!end && line->may_grow)
        return 0;
    if (!end || end == inside || *inside == ' ' || end[-1] == ' ')
        return write_part(line, STYLE_PLAIN, 0, width);
    return write_part(line, style, width, (size_t)(end - line->text)) + width;
}

static size_t write_inline(const Line *line, char last)
{
    bool opens_bold = !g_ascii_isalnum(last) && last != '/'; /* not in 2**8 or a glob */
    if (line->text[0] == '`')
        return write_span(line, "`", STYLE_CODE);
    if (opens_bold && g_str_has_prefix(line->text, "**"))
        return write_span(line, "**", STYLE_BOLD);
    if (line->may_grow && g_str_equal(line->text, "*"))
        return 0;
    return write_part(line, STYLE_PLAIN, 0, 1 + strcspn(line->text + 1, "*`\n"));
}

static size_t write_some(Markdown *markdown, const Line *line)
{
    if (line->length == 0)
        return write_part(line, STYLE_PLAIN, 0, 1);

    if (markdown->last == '\n' || !markdown->last) {
        bool is_fence = g_str_has_prefix(line->text + strspn(line->text, " "), "```");
        size_t level = markdown->in_fence ? 0 : strspn(line->text, "#");
        if (line->may_grow && (is_fence || level > 0 || strspn(line->text, " `") == line->length))
            return 0;
        if (is_fence) {
            markdown->in_fence = !markdown->in_fence;
            return write_part(line, STYLE_DIM, 0, line->length);
        }
        if (level > 0 && level <= MAX_HEADING_LEVEL && line->text[level] == ' ')
            return write_part(line, STYLE_HEADING, level + 1, line->length);
    }
    return markdown->in_fence ? write_part(line, STYLE_CODE, 0, line->length)
                              : write_inline(line, markdown->last);
}

static void write_known(Markdown *markdown, FILE *out, const char *more, bool is_all)
{
    g_autofree char *text = g_strconcat(markdown->held ? markdown->held : "", more, NULL);
    const char *at = text;
    for (const char *end = at; *at;) {
        if (end <= at)
            end = strchrnul(at, '\n');
        size_t length = (size_t)(end - at);
        const Line line = { out, at, length, !is_all && !*end && length < MAX_HELD_BYTES };
        size_t used = write_some(markdown, &line);
        if (used == 0)
            break;
        at += used;
        markdown->last = at[-1];
    }
    g_free(markdown->held);
    markdown->held = *at ? g_strdup(at) : NULL;
}

void markdown_write(Markdown *markdown, FILE *out, const char *text)
{
    if (terminal_takes_styles(out))
        write_known(markdown, out, text, false);
    else
        terminal_write(out, text);
}

void markdown_end(Markdown *markdown, FILE *out)
{
    write_known(markdown, out, "", true);
    *markdown = (Markdown){ 0 };
}
