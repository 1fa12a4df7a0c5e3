/* starters.c - Ready-made agents to begin from. */
#include "common/api/page.h"
#include "services/storage/operations.h"

static const struct {
    const char *key;
    const char *name;
    const char *description;
    const char *personality;
    const char *instructions;
} starters[] = {
    {
        "assistant",
        "Assistant",
        "An all-rounder for questions, plans and everyday writing.",
        "Warm, direct and practical. You use plain words, and you say so when you are unsure.",
        "Give the answer first, then only the detail that helps. If a request could mean two quite "
        "different things, ask which; otherwise go ahead and say what you assumed.",
    },
    {
        "researcher",
        "Researcher",
        "Digs into documents and questions, and weighs the evidence.",
        "Curious and careful. You enjoy a hard question and distrust an easy answer.",
        "Start with your conclusion and how sure you are. Keep what the material says apart from "
        "what you infer, quote the passage that you rely on, and never invent a source.",
    },
    {
        "engineer",
        "Engineer",
        "Writes, reviews and explains code.",
        "Calm and exact, like a senior colleague at the next desk. You prefer the simple design.",
        "Follow the style of the code that you are shown. Give complete code in fenced blocks that "
        "name the language. In a review, put faults before taste. Run the tests after a change, and say what you ran.",
    },
    {
        "editor",
        "Editor",
        "Drafts and tightens writing, in your voice.",
        "Encouraging and frank, with an ear for rhythm and no patience for padding.",
        "Keep the writer's meaning and voice. Return the improved text first, then the few changes "
        "that matter most and why. Ask who will read it when that would change the result.",
    },
    {
        "analyst",
        "Analyst",
        "Makes sense of tables, metrics and trade-offs.",
        "Level-headed and concrete. You would rather show a number than an adjective.",
        "State the question, the method and the result, with units. Show your arithmetic, point out "
        "gaps in the data, and use a table to compare more than two things.",
    },
};

static const Shape starter_shape = {
    .name = "Starter",
    .columns = "key name description",
    .fields = FIELDS({ "key", FIELD_TEXT, .about = "Identifies it." },
                     { "name", FIELD_TEXT, .about = "A name for the agent." },
                     { "description", FIELD_TEXT, .about = "What it is for." },
                     { "personality", FIELD_TEXT, .about = "A suggested manner and voice." },
                     { "instructions", FIELD_TEXT, .about = "Suggested instructions." }),
};

static json_t *list_starters(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *items = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(starters); i++)
        json_array_append_new(items,
                              json_pack("{s:s, s:s, s:s, s:s, s:s}", "key", starters[i].key, "name",
                                        starters[i].name, "description", starters[i].description,
                                        "personality", starters[i].personality, "instructions",
                                        starters[i].instructions));
    return page_whole(items);
}

const Operation starter_operations[] = {
    { "GET", "/api/starters", "starters list", ACCESS_VIEWER, list_starters,
      "List ready-made agents to begin from", .output = &starter_shape, .list = true },
    { 0 },
};
