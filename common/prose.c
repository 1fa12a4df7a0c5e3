#include "common/prose.h"

#include <stdbool.h>
#include <string.h>

enum { MIN_FENCE = 3 };

/* How many backticks or tildes the line begins with. */
static size_t count_marks(const char *line)
{
    return strspn(line, *line == '`' ? "`" : "~");
}

/* With another backtick on the line, it begins with inline code. */
static bool opens_block(const char *line)
{
    const char *rest = line + count_marks(line);
    return rest - line >= MIN_FENCE && (*line == '~' || rest[strcspn(rest, "`\n")] != '`');
}

static bool closes_block(const CodeBlock *block, const char *line)
{
    size_t length = count_marks(line);
    const char *end = line + length + strspn(line + length, " \t\r");
    return *line == block->mark && length >= block->length && (!*end || *end == '\n');
}

const char *prose_skip_bullet(const char *line)
{
    size_t digits = strspn(line, G_CSET_DIGITS);
    const char *mark = line + digits;
    bool is_item = *mark && strchr(digits ? ".)" : "-*+", *mark) && mark[1] == ' ';
    return is_item ? mark + 1 + strspn(mark + 1, " ") : line;
}

const char *prose_in_line(CodeBlock *block, const char *line)
{
    line += strspn(line, " \t\r");
    if (block->mark) {
        if (closes_block(block, line))
            block->mark = 0;
        return NULL;
    }

    line = prose_skip_bullet(line);
    if (opens_block(line))
        *block = (CodeBlock){ *line, count_marks(line) };
    return block->mark || *line == '>' ? NULL : line;
}

/* A model takes a carriage return alone for the end of a line too. */
void prose_append_quoted(GString *out, const char *text, size_t length)
{
    g_string_append(out, "> ");
    for (size_t i = 0; i < length; i++) {
        g_string_append_c(out, text[i]);
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            g_string_append(out, "> ");
    }
}
