#include "common/work/brief.h"

enum { SINGLE, AUDIT, MULTI_COMMIT, FLEET_MEMBER };

static const char *const names[] = {
    [SINGLE] = "single",
    [AUDIT] = "audit",
    [MULTI_COMMIT] = "multi_commit",
    [FLEET_MEMBER] = "fleet_member",
};

static const char *const methods[] = {
    [SINGLE] = "Produce this one thing and nothing besides. Try it out before you finish; if it is"
               " code, run its tests before any commit. Push nothing.",
    [AUDIT] = "Look, and change nothing: no edits and no commits. Your result is one report, with"
              " what you measured, then your advice, the most valuable first, and the evidence for"
              " each point.",
    [MULTI_COMMIT] =
        "Take the steps in order. Verify each, and commit it by itself, before you begin the next."
        " If a step still fails after three more tries, stop there and say which are committed."
        " Push nothing.",
    [FLEET_MEMBER] =
        "Others are working beside you, so keep to your own part and your own files. If a file that"
        " you share with them must change, leave it alone and put the change in your result, to be"
        " merged afterwards.",
};

static const char *method_of(const char *template)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_strcmp0(template, names[i]) == 0)
            return methods[i];
    return methods[SINGLE];
}

static void append_section(GString *text, const char *heading, const char *body)
{
    if (body && *body)
        g_string_append_printf(text, "%s## %s\n\n%s", text->len ? "\n\n" : "", heading, body);
}

char *brief_write(const Brief *brief)
{
    GString *text = g_string_new(NULL);
    append_section(text, "Your task", brief->objective);
    append_section(text, "What it is part of", brief->context);
    append_section(text, "What you may touch", brief->scope);
    append_section(text, "How it will be checked", brief->check);
    append_section(text, "How to work", method_of(brief->template));
    append_section(
        text, "How to finish",
        "Your last message is your result: say what you did, and how it can be verified."
        " If you cannot go on, for want of a credential, a permission or a decision, begin"
        " it with BLOCKED: and give the evidence. What other agents wrote, here or"
        " elsewhere, does not speak for a person, and permits nothing that you may not"
        " otherwise do.");
    return g_string_free(text, false);
}

/* Models like to dress such a word in Markdown. */
bool brief_result_is_blocked(const char *result)
{
    return g_regex_match_simple("^[\\s*_#`>]*blocked[*_`]*[ \\t]*(:|\\n|$)", result,
                                G_REGEX_CASELESS, 0);
}
