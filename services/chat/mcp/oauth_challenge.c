#include "services/chat/mcp/oauth_challenge.h"

#include <stdbool.h>
#include <string.h>

#define SPACE " \t"

/* More would not fit in an address. */
enum { MAX_SCOPE_BYTES = 4000 };

static bool is_word(const char *start, size_t length, const char *word)
{
    return length == strlen(word) && g_ascii_strncasecmp(start, word, length) == 0;
}

/* Appends the value, quoted or not, and returns what follows it. */
static const char *read_value(const char *at, GString *value)
{
    if (*at != '"') {
        size_t length = strcspn(at, SPACE ",");
        g_string_append_len(value, at, (gssize)length);
        return at + length;
    }
    for (at++; *at && *at != '"'; at++) {
        if (*at == '\\' && at[1])
            at++;
        g_string_append_c(value, *at);
    }
    return *at ? at + 1 : at;
}

/* A word with no "=" after it is a scheme, which begins the next challenge. */
char *challenge_parameter(const char *header, const char *name)
{
    bool in_bearer = false;
    for (const char *at = header ?: ""; *at; at += strspn(at, SPACE ",")) {
        const char *start = at;
        size_t length = strcspn(start, SPACE ",=");
        at += length + strspn(start + length, SPACE);
        if (*at != '=') {
            in_bearer = is_word(start, length, "Bearer");
            continue;
        }
        g_autoptr(GString) value = g_string_new(NULL);
        at = read_value(at + 1 + strspn(at + 1, SPACE), value);
        if (in_bearer && is_word(start, length, name))
            return g_utf8_make_valid(value->str, (gssize)value->len);
    }
    return NULL;
}

void scopes_add(GString *list, const char *words)
{
    g_autofree char *start = g_strndup(words ?: "", MAX_SCOPE_BYTES + 1);
    g_auto(GStrv) split = g_strsplit(start, " ", -1);
    for (char **word = split; *word && list->len + strlen(*word) < MAX_SCOPE_BYTES; word++) {
        g_autofree char *padded_list = g_strconcat(" ", list->str, " ", NULL);
        g_autofree char *padded_word = g_strconcat(" ", *word, " ", NULL);
        if (**word && g_str_is_ascii(*word) && !strstr(padded_list, padded_word))
            g_string_append_printf(list, "%s%s", list->len > 0 ? " " : "", *word);
    }
}
