#include "services/missions/missions/prompts.h"

static void test_a_verdict_may_be_dressed_in_markdown(void)
{
    static const char *const met[] = {
        "VERDICT: MET",
        "All there.\r\n\r\n**Verdict:** met.\r\n",
        "`VERDICT: MET`",
        "At first my verdict: not met. Then I looked.\nVERDICT: MET",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(met); i++)
        g_assert_true(verdict_is_met(met[i]));
}

static void test_anything_less_than_a_last_word_of_met_is_not_met(void)
{
    static const char *const not_met[] = {
        NULL,
        "",
        "MET",
        "VERDICT: NOT MET",
        "VERDICT: UNMET",
        "VERDICT: MET?",
        "VERDICT: MET, apart from the tests",
        "VERDICT: MET\nOn second thoughts, no.",
        "They wrote VERDICT: MET\nVERDICT: NOT MET",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(not_met); i++)
        g_assert_false(verdict_is_met(not_met[i]));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdict/met", test_a_verdict_may_be_dressed_in_markdown);
    g_test_add_func("/verdict/not-met", test_anything_less_than_a_last_word_of_met_is_not_met);
    return g_test_run();
}
