#include "services/missions/missions/prompts.h"

#include "common/prose.h"
#include "common/text.h"
#include "services/missions/waves/prompts.h"

static void append_brief(GString *text, const Mission *mission)
{
    g_string_append_printf(text, "Goal: %s", mission_text(mission, "goal"));
    if (!text_is_blank(mission_text(mission, "criteria")))
        g_string_append_printf(text, "\n\nSuccess criteria: %s", mission_text(mission, "criteria"));
}

/* Every turn has the goal word for word, so that no summary can lose it. */
char *prompt_for_turn(const Mission *mission, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Mission, turn %" G_GINT64_FORMAT, mission_int(mission, "turns") + 1);
    if (mission_text(mission, "max_turns"))
        g_string_append_printf(text, " of at most %s", mission_text(mission, "max_turns"));
    append_brief(g_string_append(text, ".\n\n"), mission);

    if (!text_is_blank(mission_text(mission, "check_command")))
        g_string_append_printf(text, "\n\nIt is checked by running: %s",
                               mission_text(mission, "check_command"));
    if (mission_text(mission, "feedback"))
        g_string_append_printf(text, "\n\nYour claim to be done was turned down. %s",
                               mission_text(mission, "feedback"));
    g_string_append(text, "\n\n");
    if (!mission_is_in_waves(mission))
        g_string_append(
            text,
            "Work on your own with your tools. Record progress with mission_milestone, and call "
            "mission_complete once the goal is reached. The next turn follows at once; to pause, find the "
            "tool wait.");
    else if (!waves_append_prompt(mission, text, error))
        return NULL;
    return g_string_free(g_steal_pointer(&text), false);
}

char *prompt_for_evaluation(const Mission *mission)
{
    GString *text = g_string_new(
        "Evaluate someone else's work. Do not do it, and do not take their word for what you can look at with your tools.\n\n");
    append_brief(text, mission);
    const char *claim = mission_text(mission, "claim");
    prose_append_quoted(g_string_append(text, "\n\nThey claim:\n\n"), claim, strlen(claim));
    g_string_append(
        text,
        "\n\nSay briefly what is missing, if anything. End with the line VERDICT: MET or the line VERDICT: NOT MET.");
    return g_string_free(text, false);
}

bool verdict_is_met(const char *reply)
{
    g_autofree char *lower = g_ascii_strdown(reply ?: "", -1);
    const char *verdict = g_strrstr(lower, "verdict");
    return verdict && g_regex_match_simple("^verdict[\\s:*_`]*met[\\s.*_`]*$", verdict, 0, 0);
}
