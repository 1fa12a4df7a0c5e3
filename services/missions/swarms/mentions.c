#include "services/missions/swarms/mentions.h"

#include "common/prose.h"

#include <string.h>

#define BLOCK_TO "<<SWARM_MSG:TO="
#define BLOCK_START ":START>>"
#define BLOCK_BROADCAST "<<SWARM_MSG:BROADCAST" BLOCK_START
#define BLOCK_END "<<SWARM_MSG:END>>"

enum { MAX_NAME_BYTES = 64 };

static void mention_clear(void *data)
{
    Mention *mention = data;
    g_free(mention->to);
    g_free(mention->text);
}

static void add(GArray *mentions, const char *to, size_t to_length, const char *text,
                const char *end)
{
    const Mention mention = { g_strndup(to, to_length),
                              g_strstrip(g_strndup(text, (size_t)(end - text))) };
    g_array_append_val(mentions, mention);
}

/* Unlike g_str_has_prefix(), it does not measure the whole text. */
static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t run_length(const char *at)
{
    return strspn(at, (const char[]){ *at, 0 });
}

static size_t name_length(const char *at)
{
    size_t length = 0;
    if (!g_ascii_isalpha(*at) && *at != '_')
        return 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] == '-')
        length++;
    return length <= MAX_NAME_BYTES ? length : 0;
}

/* These two return where parsing goes on, or NULL if at is not theirs. */

/* A block that is never closed takes the rest, which loses less than dropping it would. */
static const char *take_block(GArray *mentions, const char *at)
{
    const char *to = "all";
    size_t length = strlen(to);
    const char *text = NULL;
    if (starts(at, BLOCK_BROADCAST)) {
        text = at + strlen(BLOCK_BROADCAST);
    } else if (starts(at, BLOCK_TO)) {
        to = at + strlen(BLOCK_TO);
        length = name_length(to);
        text =
            length && starts(to + length, BLOCK_START) ? to + length + strlen(BLOCK_START) : NULL;
    }
    if (!text)
        return NULL;

    const char *end = text;
    while (*end && !starts(end, BLOCK_END))
        end++;
    add(mentions, to, length, text, end);
    return *end ? end + strlen(BLOCK_END) : end;
}

/* Models like to put the name in bold, with or without its colon. */
static const char *take_line(GArray *mentions, const char *at)
{
    bool is_bold = starts(at, "**");
    const char *sign = is_bold ? at + 2 : at;
    size_t length = *sign == '@' ? name_length(sign + 1) : 0;
    if (!length)
        return NULL;

    const char *text = sign + 1 + length;
    if (is_bold && (starts(text, "**:") || starts(text, ":**")))
        text += strlen("**:");
    else if (*text == ':')
        text++;
    else
        return NULL;
    const char *end = text + strcspn(text, "\n");
    add(mentions, sign + 1, length, text, end);
    return end;
}

/* Code or a quotation that is still open at the end of its line ends there. */
static const char *skip_code(const char *at)
{
    size_t length = run_length(at);
    for (at += length; *at && *at != '\n';) {
        size_t closing = *at == '`' ? run_length(at) : 0;
        at += MAX(closing, 1);
        if (closing == length)
            break;
    }
    return at;
}

static const char *skip_quotation(const char *at, const char *closing)
{
    do
        at++;
    while (*at && *at != '\n' && !starts(at, closing));
    return starts(at, closing) ? at + strlen(closing) : at;
}

static const char *read_prose(GArray *mentions, const char *at)
{
    bool begins_word = true;
    while (*at && *at != '\n') {
        const char *next =
            take_block(mentions, at) ?: (begins_word ? take_line(mentions, at) : NULL);
        if (next)
            at = next;
        else if (*at == '`')
            at = skip_code(at);
        else if (*at == '"' && !(!begins_word && g_ascii_isdigit(at[-1])))
            at = skip_quotation(at, "\"");
        else if (starts(at, "“"))
            at = skip_quotation(at, "”");
        else
            at++;
        begins_word = g_ascii_isspace(at[-1]);
    }
    return at;
}

GArray *mentions_parse(const char *reply)
{
    GArray *mentions = g_array_new(false, false, sizeof(Mention));
    g_array_set_clear_func(mentions, mention_clear);
    CodeBlock code = { 0 };
    for (const char *at = reply; *(at += strspn(at, "\n"));) {
        const char *words = prose_in_line(&code, at);
        at = words ? read_prose(mentions, words) : at + strcspn(at, "\n");
    }
    return mentions;
}
