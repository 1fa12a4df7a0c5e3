#include "services/connectors/platforms/slack/api.h"
#include "services/connectors/platforms/slack/text.h"

static void test_text_reads_as_it_was_shown(void)
{
    static const struct {
        const char *sent;
        const char *read;
        bool mentions_bot;
    } cases[] = {
        { "<@U0> hello", "hello", true },
        { "<@U0|covey>: /new", "/new", true },
        { "so <@U0>, ask <@U1> or <@U2|bo>", "so ask @U1 or @bo", true },
        { "<@U01>", "@U01", false },
        { "&lt;@U0&gt; &amp;lt; &quot;", "<@U0> &lt; &quot;", false },
        { "<!here> <!subteam^S1|@ops> <#C1|> <#C2|ops>", "@here @ops #C1 #ops", false },
        { "<!date^1^{date}|2 May>", "2 May", false },
        { "<http://a.test|a.test> <mailto:a@b.test|a@b.test>", "a.test a@b.test", false },
        { "<https://a.test/?b&amp;c> <https://a.test|b|c>",
          "https://a.test/?b&c [b|c](https://a.test)", false },
        { "< <<@U1> <", "< <@U1 <", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) read = g_string_new(NULL);
        g_assert_cmpint(slack_text_append(read, cases[i].sent, "U0"), ==, cases[i].mentions_bot);
        g_assert_cmpstr(read->str, ==, cases[i].read);
    }
}

static void test_only_slacks_addresses_are_called(void)
{
    static const char *const own[] = { "https://files.slack.com/a", "https://slack.com",
                                       "wss://wss-primary.slack.com/link/?ticket=1" };
    static const char *const foreign[] = {
        NULL,
        "",
        "/a",
        "files.slack.com",
        "http://files.slack.com/a",
        "https://notslack.com/",
        "https://slack.com.a.test/",
        "https://slack.com@a.test/",
        "https://a.test\\.slack.com/",
        "https://a.test#.slack.com/",
        "https://a.test%2f.slack.com/",
        "http://127.0.0.1/",
        "https://slac\uFEFFk.com/",
        "https://sla\u200Dck.com/",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        g_assert_true(slack_owns_url(SLACK_API_BASE, own[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        g_assert_false(slack_owns_url(SLACK_API_BASE, foreign[i]));

    g_assert_true(slack_owns_url("http://127.0.0.1:1/api", "ws://127.0.0.1:2/"));
    g_assert_true(slack_owns_url("https://a.test/api", "https://files.a.test/"));
    g_assert_false(slack_owns_url("https://a.test/api", "http://a.test/"));
    g_assert_false(slack_owns_url("https://a.test/api", "https://b.test/"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slack/text-reads-as-it-was-shown", test_text_reads_as_it_was_shown);
    g_test_add_func("/slack/only-slacks-addresses-are-called",
                    test_only_slacks_addresses_are_called);
    return g_test_run();
}
