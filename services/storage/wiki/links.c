#include "services/storage/wiki/links.h"

#include "common/text.h"

/* Without a bound, a line of ticks that are never closed would take quadratic time. */
enum { MAX_CODE_SPAN_BYTES = 300 };

/* Each of these takes where its thing may begin, and returns where to go on. */

static const char *skip_fenced_code(const char *line)
{
    const char *fence = line + strspn(line, " ");
    if (!g_str_has_prefix(fence, "```") && !g_str_has_prefix(fence, "~~~"))
        return line;
    for (const char *end = strchr(fence, '\n'); end; end = strchr(end + 1, '\n'))
        if (strncmp(end + 1 + strspn(end + 1, " "), fence, 3) == 0)
            return strchrnul(end + 1, '\n');
    return strchr(fence, '\0');
}

static const char *skip_code_span(const char *start)
{
    size_t n_ticks = strspn(start, "`");
    const char *inside = start + n_ticks;
    for (const char *at = inside; *at && *at != '\n' && at - inside <= MAX_CODE_SPAN_BYTES;) {
        size_t n = *at == '`' ? strspn(at, "`") : 0;
        if (n == n_ticks)
            return at + n;
        at += MAX(n, 1);
    }
    return inside;
}

static const char *read_link(const char *start, char **name)
{
    const char *inside = start + 2;
    const char *end = inside + strcspn(inside, "[]\n");
    if (!g_str_has_prefix(end, "]]"))
        return start + 1;

    size_t length = strcspn(inside, WIKI_RESERVED);
    /* In a table, the bar before a label is escaped. */
    if (length > 0 && g_str_has_prefix(inside + length - 1, "\\|"))
        length--;
    *name = g_strstrip(g_strndup(inside, length));
    return end + 2;
}

static const char *step(const char *at, char **name)
{
    if (*at == '\n')
        return skip_fenced_code(at + 1);
    if (*at == '`')
        return skip_code_span(at);
    if (*at == '\\' && g_ascii_ispunct(at[1]))
        return at + 2;
    return at[0] == '[' && at[1] == '[' ? read_link(at, name) : at + 1;
}

GPtrArray *wiki_find_links(const char *text)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *at = skip_fenced_code(text); *at;) {
        g_autofree char *name = NULL;
        at = step(at, &name);
        if (text_is_blank(name) || g_utf8_strlen(name, -1) > WIKI_MAX_NAME_CHARS ||
            g_hash_table_contains(seen, name))
            continue;
        g_hash_table_add(seen, name);
        g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return names;
}

char *wiki_key(const char *name)
{
    g_autofree char *spaced = text_summary(name, WIKI_MAX_NAME_CHARS);
    g_autofree char *folded = g_utf8_casefold(spaced, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
}
