#include "common/room/mentions.h"

#include "common/prose.h"

typedef struct {
    GPtrArray *names; /* folded, as the text is */
    bool *is_mentioned;
} Search;

/* Scripts with wide characters put no space between words. */
static bool is_in_word(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return (g_unichar_isalnum(c) && !g_unichar_iswide(c)) || g_unichar_ismark(c);
}

/* "@Ann-Marie" is not for Ann. */
static bool word_goes_on(const char *at)
{
    return is_in_word(*at == '-' || *at == '_' ? at + 1 : at);
}

/* The length of the name, if it stands there whole; otherwise 0. */
static size_t match(const char *at, const char *name)
{
    size_t length = strlen(name);
    return strncmp(at, name, length) == 0 && !word_goes_on(at + length) ? length : 0;
}

static size_t take_mention(const Search *search, const char *at)
{
    size_t longest = 0;
    for (size_t i = 0; i < search->names->len; i++)
        longest = MAX(longest, match(at, search->names->pdata[i]));
    for (size_t i = 0; longest > 0 && i < search->names->len; i++)
        search->is_mentioned[i] |= match(at, search->names->pdata[i]) == longest;
    return longest;
}

/* Backticks that are never closed are only backticks. */
static const char *skip_code_span(const char *start)
{
    size_t n_ticks = strspn(start, "`");
    for (const char *at = strchr(start + n_ticks, '`'); at;) {
        size_t n_closing = strspn(at, "`");
        if (n_closing == n_ticks)
            return at + n_closing;
        at = strchr(at + n_closing, '`');
    }
    return start + n_ticks;
}

static bool starts_mention(const char *line, const char *at)
{
    return *at == '@' && (at == line || (at[-1] != '/' && !is_in_word(g_utf8_prev_char(at))));
}

static void search_line(const Search *search, const char *line)
{
    for (const char *at = line; *at;) {
        if (*at == '`')
            at = skip_code_span(at);
        else
            at += 1 + (starts_mention(line, at) ? take_mention(search, at + 1) : 0);
    }
}

void mentions_find(const char *text, const char *const *names, size_t n_names, bool *is_mentioned)
{
    memset(is_mentioned, false, n_names * sizeof *is_mentioned);
    if (!strchr(text, '@'))
        return;
    g_autoptr(GPtrArray) folded_names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < n_names; i++)
        g_ptr_array_add(folded_names, g_strstrip(g_utf8_casefold(names[i], -1)));

    g_autofree char *folded = g_utf8_casefold(text, -1);
    CodeBlock code = { 0 };
    for (char *rest = folded; rest;) {
        const char *words = prose_in_line(&code, strsep(&rest, "\n"));
        if (words)
            search_line(&(Search){ folded_names, is_mentioned }, words);
    }
}
