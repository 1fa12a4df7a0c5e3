/* Markdown becomes a Document, which is cut into stretches, and each is written as a message. What
 * is measured is the message as it will be sent, so no mark or escape is ever added after the
 * count. */
#include "services/connectors/markup/markup.h"

#include "services/connectors/markup/glyph.h"
#include "services/connectors/markup/parse.h"
#include "services/connectors/markup/write.h"

#include <string.h>

/* How much of the white space before code is kept at the start of a part. */
#define MAX_INDENT_BYTES 200

/* The most text that one unit of a dialect's limit can stand for. */
#define MAX_CHARACTER_BYTES 4

/* Where to cut, the best first. Each must leave at least that many eighths of what would fit. */
static const struct {
    const char *separator;
    ptrdiff_t eighths;
} boundaries[] = { { "\n\n", 4 }, { "\n", 2 }, { " ", 1 } };

static void part_free(void *data)
{
    Part *part = data;
    g_free(part->rich);
    g_free(part->plain);
    g_free(part);
}

static const char *character_start(const char *at)
{
    while ((*at & 0xC0) == 0x80)
        at--;
    return at;
}

/* The best place to end text that starts with the visible character at first, and may go no further
 * than limit. It keeps at least that character. */
static const char *find_cut(const char *first, const char *limit)
{
    const char *least = g_utf8_next_char(first);
    limit = character_start(limit);
    if (limit <= least)
        return least;

    for (size_t i = 0; i < G_N_ELEMENTS(boundaries); i++) {
        const char *separator = boundaries[i].separator;
        size_t length = strlen(separator);
        const char *earliest = first + (limit - first) * boundaries[i].eighths / 8;
        for (const char *at = limit; at > earliest; at--) {
            if (*at == *separator && strncmp(at, separator, length) == 0)
                return glyph_trim_end(first, at);
        }
    }
    const char *cluster = glyph_last(first, g_utf8_next_char(limit));
    return glyph_trim_end(first, cluster > first ? cluster : limit);
}

/* NULL, with *end lowered, if either form is too long. */
static Part *write_part(const Dialect *dialect, const Document *document, const char *start,
                        const char **end)
{
    g_autofree char *rich = write_message(dialect, dialect->rich, document, start, end);
    char *plain = rich ? write_message(dialect, dialect->plain, document, start, end) : NULL;
    if (!plain)
        return NULL;

    Part *part = g_new(Part, 1);
    *part = (Part){ g_steal_pointer(&rich), plain };
    return part;
}

/* Where the part starts whose first visible character is at first: there, or at the indentation of
 * code. The last part ended at `after`. */
static const char *find_start(const Document *document, const char *after, const char *first)
{
    const Run *run = document_run_at(document, (size_t)(first - document->text->str));
    const char *start = first;
    while (frame_is_code(run->format.frame) && start > after && first - start < MAX_INDENT_BYTES &&
           (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return start;
}

/* Adds the next part of the text up to `last`, and returns where it ends. */
static const char *add_part(GPtrArray *parts, const Dialect *dialect, const Document *document,
                            const char *after, const char *last)
{
    const char *first = glyph_first_visible(after, last);
    if (first == last)
        return last;
    const char *start = find_start(document, after, first);

    /* Looking no further than could ever fit keeps the time for each part constant. */
    size_t horizon = MAX_CHARACTER_BYTES * (dialect->max_length + 1);
    const char *end = (size_t)(last - first) > horizon ? character_start(first + horizon) : last;

    /* Closing marks can overflow a message whose text fits, so each try gives up more. */
    for (ptrdiff_t step = 1;; step *= 2) {
        const char *reached = end;
        Part *part = write_part(dialect, document, start, &reached);
        if (part) {
            g_ptr_array_add(parts, part);
            return end;
        }
        g_assert(end > g_utf8_next_char(first));
        end = find_cut(first, first + MAX(0, MIN(reached - first, end - first - step)));
    }
}

GPtrArray *markup_render(const Dialect *dialect, const char *markdown)
{
    g_autoptr(Document) document = parse_markdown(markdown, dialect->max_table_width);
    const char *text = document->text->str;
    const char *last = glyph_trim_end(text, text + document->text->len);

    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    for (const char *at = text; at < last;)
        at = add_part(parts, dialect, document, at, last);
    return parts;
}

GPtrArray *markup_keep(const char *text)
{
    Part *part = g_new(Part, 1);
    *part = (Part){ g_strdup(text), g_strdup(text) };
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    g_ptr_array_add(parts, part);
    return parts;
}
