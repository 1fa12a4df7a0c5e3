#include "services/chat/model/filter.h"

typedef struct {
    const char *input;
    const char *text;
    const char *reasoning;
} Case;

static const Case reasoning_cases[] = {
    { "<think>plan é</think>\n\nHello", "Hello", "plan é" },
    { "\n<thinking>\na < b </thin</thinking>Hi", "Hi", "a < b </thin" },
    { "<thought>a</thought><redacted_thinking>b</redacted_thinking> c", "c", "a\n\nb" },
    { "<think>\n\n</think>\n\nHi", "Hi", "" },
    { "<think>cut off at the limit</th", "", "cut off at the limit</th" },
    { "</think>\n\nHi", "Hi", "" },
    { "One <think>aside</think> two", "One two", "aside" },
    { "One.\n<think>\naside\n</think>\nTwo.", "One.\nTwo.", "aside\n" },
    { "<|channel>thought\nhmm<channel|>Yes", "Yes", "hmm" },
    { "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>Yes<|return|>",
      "Yes", "hmm" },
    { "<think>`NO_MESSAGE \"</think>HEARTBEAT_OK", "", "`NO_MESSAGE \"" },
};

static const Case marker_cases[] = {
    { "NO_MESSAGE", "", "" },
    { " \n\t     NO_MESSAGE.\r\n\n ", "", "" },
    { "HEARTBEAT_OK\nNO_MESSAGE", "", "" },
    { "All is well. HEARTBEAT_OK", "All is well. ", "" },
    { "HEARTBEAT_OK Nothing is due.", "Nothing is due.", "" },
    { "a\nNO_MESSAGE\nb", "a\nb", "" },
    { "Nice! [REACTION]{\"emoji\":\"👍\",\"to\":\"m1\"} Thanks.", "Nice! Thanks.", "" },
    { "[REACTION] {\"emoji\":\"}\\\"{\",\"more\":{\"a\":1}}Hi", "Hi", "" },
    { "a\n[MAIN_LOOP_PLAN]{\"steps\":[\"x\"]}\n[MAIN_LOOP_REVIEW]{\"confidence\":1}\nb", "a\nb",
      "" },
    { "[AGENT_HEARTBEAT_META]{\"status\":\"ok\",\"goal\":null}HEARTBEAT_OK", "", "" },
    { "{\n  \"factsUpsert\": [{\"a\": \"}\"}],\n  \"planSteps\": []\n}\nDone.", "Done.", "" },
    { "Sure. {\"confidence\":0.5,\"isIncomplete\":false} Next.", "Sure. Next.", "" },
    { "{\"taskIntent\":\"general\",\"confidence\":1}{\"quality_score\":7}Hi", "Hi", "" },
    { "```\nNO_MESSAGE\n```\nNO_MESSAGE", "```\nNO_MESSAGE\n```\n", "" },
    { "A stray ` and \"\nNO_MESSAGE", "A stray ` and \"\n", "" },
    { "``a ` b`` <think>x</think>", "``a ` b`` ", "x" },
};

static const char *const ordinary[] = {
    "",
    "  \n",
    "\n\n  Indented, with 日本語 and a space at the end \n\n",
    "NO_MESS",
    "NO_MESSAGES were found",
    "MY_NO_MESSAGE",
    "NO_MESSAGE is the word for silence.",
    "Reply NO_MESSAGE to stay quiet, or say HEARTBEAT_OK.",
    "Say `NO_MESSAGE`",
    "Use `<think>x</think>` or ``<think>`</think>``",
    "Wrap it in <think> and </think> tags.",
    "The tag <think>never closes",
    "<thinker>x</thinker> <thin",
    "```html\n<think>x</think>\nNO_MESSAGE\n{\"quality_score\":1}\n```",
    "````\n```\nNO_MESSAGE\n````",
    "~~~\nNO_MESSAGE\n~~~",
    "1. ```\n   NO_MESSAGE\n   ```",
    "Code:\n\n    NO_MESSAGE\n\t<think>x</think>",
    "[REACTION] is a tag",
    "[REACTION]{\"mood\":\"glad\"}",
    "[REACTION]{\"emoji\":1}",
    "[REACTION]{\"emoji\":\"x\"",
    "[REACTION]{emoji}",
    "{\"name\":\"Ada\",\"quality_score\":9}",
    "{\"quality_score\":9,\"product\":\"kettle\"}",
    "{\"quality_score\":\"high\"}",
    "{\"confidence\":0.9}",
    " {\"quality_score\":9}\n",
    "{\"result\": {\"isIncomplete\":true}, \"list\": [{\"quality_score\":1},\n{\"quality_score\":2}]}",
    "{\"note\": \"use <think>x</think>. NO_MESSAGE Then stop\"}",
    "The score: {\"quality_score\":9}",
    "} { {{ \" \\",
};

/* Feeds whole characters: one at a time, or up to max_chars at random. */
static void run(const char *input, GRand *random, int max_chars, GString *text, GString *reasoning)
{
    g_autoptr(Filter) filter = filter_new(text, reasoning);
    while (*input) {
        const char *end = input;
        for (int n = g_rand_int_range(random, 1, max_chars + 1); n > 0 && *end; n--)
            end = g_utf8_next_char(end);
        filter_feed(filter, input, (size_t)(end - input));
        input = end;
    }
    filter_finish(filter);
}

static void check(const Case *test)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int max_chars = 1; max_chars <= 1024; max_chars *= 4) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) reasoning = g_string_new(NULL);
        run(test->input, random, max_chars, text, reasoning);
        g_assert_cmpstr(text->str, ==, test->text);
        g_assert_cmpstr(reasoning->str, ==, test->reasoning);
    }
}

static void test_reasoning_is_kept_apart(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reasoning_cases); i++)
        check(&reasoning_cases[i]);
}

static void test_markers_are_removed(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(marker_cases); i++)
        check(&marker_cases[i]);
}

static void test_ordinary_text_is_untouched(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ordinary); i++)
        check(&(Case){ ordinary[i], ordinary[i], "" });
}

/* Text only grows, so what is empty before the filter finishes was never shown. */
static void test_holds_back_only_what_may_be_a_marker(void)
{
    static const Case unfinished[] = {
        { "NO_MESSAGE", "", "" },
        { "NO_MESSAGES", "NO_MESSAGES", "" },
        { "NO_MET", "NO_MET", "" },
        { "Hello, world ", "Hello, world ", "" },
        { "a <thi", "a ", "" },
        { "a <thx", "a <thx", "" },
        { "{\"name", "{\"name", "" },
        { "{\"planSteps\":[", "", "" },
        { "[link", "[link", "" },
        { "`NO_", "`NO_", "" },
        { "<think>so far</thi", "", "so far" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) reasoning = g_string_new(NULL);
        g_autoptr(Filter) filter = filter_new(text, reasoning);
        for (const char *at = unfinished[i].input; *at; at++)
            filter_feed(filter, at, 1);
        g_assert_cmpstr(text->str, ==, unfinished[i].text);
        g_assert_cmpstr(reasoning->str, ==, unfinished[i].reasoning);
    }
}

static void test_cuts_make_no_difference(void)
{
    static const char *const words[] = {
        "<think>",
        "</think>",
        "<thinking>",
        "<|end|>",
        "NO_MESSAGE",
        "HEARTBEAT_OK",
        "[REACTION]",
        "{\"emoji\":\"x\"}",
        "{\"quality_score\":1}",
        "{\"planSteps\":",
        "{\"confidence\":1",
        "{",
        "}",
        "\"",
        "\\",
        "`",
        "```",
        "\n",
        "\n",
        " ",
        " ",
        "          ",
        ".",
        "a",
        "B",
        "é",
        "<",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) input = g_string_new(NULL);
        for (int n = g_rand_int_range(random, 1, 16); n > 0; n--)
            g_string_append(input, words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);

        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) reasoning = g_string_new(NULL);
        run(input->str, random, 1 << 30, text, reasoning);
        check(&(Case){ input->str, text->str, reasoning->str });
    }
}

/* Searching afresh from each opener would keep these busy for hours. */
static void test_many_unclosed_openers_pass_through(void)
{
    static const char *const openers[] = { "a<think>b", "{\"planSteps\"\n", "[REACTION]{", " " };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++) {
        g_autoptr(GString) input = g_string_new(NULL);
        while (input->len < 1 << 20)
            g_string_append(input, openers[i]);

        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) reasoning = g_string_new(NULL);
        run(input->str, random, 8, text, reasoning);
        g_assert_true(g_string_equal(text, input));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/filter/reasoning-is-kept-apart", test_reasoning_is_kept_apart);
    g_test_add_func("/filter/markers-are-removed", test_markers_are_removed);
    g_test_add_func("/filter/ordinary-text-is-untouched", test_ordinary_text_is_untouched);
    g_test_add_func("/filter/holds-back-only-what-may-be-a-marker",
                    test_holds_back_only_what_may_be_a_marker);
    g_test_add_func("/filter/cuts-make-no-difference", test_cuts_make_no_difference);
    g_test_add_func("/filter/many-unclosed-openers-pass-through",
                    test_many_unclosed_openers_pass_through);
    return g_test_run();
}
