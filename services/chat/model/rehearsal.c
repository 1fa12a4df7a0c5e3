#include "services/chat/model/rehearsal.h"

#define LABEL "Rehearsal message #"

enum { MARK_DIGITS = 6, MARK_RANGE = 1000000 };

/* What a message is known by as it goes round. Caller frees. */
static char *mark_of(const char *message)
{
    const char *mark = strstr(message, LABEL);
    if (mark && strspn(mark + strlen(LABEL), G_CSET_DIGITS) == MARK_DIGITS)
        return g_strndup(mark, strlen(LABEL) + MARK_DIGITS);
    return g_strdup_printf(LABEL "%0*d", MARK_DIGITS, g_random_int_range(0, MARK_RANGE));
}

static bool has_said(const Prompt *prompt, const char *mark)
{
    for (size_t i = 0; i < prompt->n_messages; i++)
        if (prompt->messages[i].role == PROMPT_ASSISTANT && strstr(prompt->messages[i].text, mark))
            return true;
    return false;
}

void rehearsal_reply(const Prompt *prompt, GString *out)
{
    g_autofree char *mark =
        mark_of(prompt->n_messages > 0 ? prompt->messages[prompt->n_messages - 1].text : "");
    if (has_said(prompt, mark))
        g_string_append_printf(out, "%s has been here before, so it goes no further.", mark);
    else
        g_string_append_printf(out, "@all: %s, passed on by a script.", mark);
}
