#include "common/room/mentions.h"

#include <glib.h>

static const char *const names[] = { "all", "Ann", "Ann Lee", "Émile", "C++", "小明", "Straße" };
enum { N_NAMES = G_N_ELEMENTS(names) };

static char *mentioned_in(const char *text)
{
    bool found[N_NAMES];
    mentions_find(text, names, N_NAMES, found);
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < N_NAMES; i++)
        if (found[i])
            g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", names[i]);
    return g_string_free(list, false);
}

static void test_examples(void)
{
    static const char *const cases[][2] = {
        { "@ALL, and (@ann)", "all,Ann" },
        { "@ann lee's turn", "Ann Lee" },
        { "@Ann Leeds", "Ann" },
        { "@Anne @Ann-Marie @Ann_2 @allow @ Ann Ann @", "" },
        { "**@éMILE** _@C++_ @STRASSE\r\n", "Émile,C++,Straße" },
        { "请@小明看看", "小明" },
        { "bob@ann.example https://example.com/@Ann", "" },
        { "`@Ann` ``a ` @all`` it`s @C++", "C++" },
        { "> @Ann\n````\n@all\n```\n@all\n````\n@C++\n  ~~~ sh\n@Ann", "C++" },
        { "```@Ann``` @all", "all" },
        { "```\n```sh\n@all\n```\n@Ann", "Ann" },
        { "1. ```\n   @all\n   ```\n- > @C++\n- @Ann", "Ann" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = mentioned_in(cases[i][0]);
        g_assert_cmpstr(found, ==, cases[i][1]);
    }
}

/* A message is put together from mentions and decoys, so whom it mentions is known. */
static void test_finds_what_was_put_in(void)
{
    static const struct {
        const char *before, *after;
        bool counts;
    } settings[] = {
        { " @", ", ", true },
        { "\n**@", "** ", true },
        { " (@", ")\r\n", true },
        { " `@", "` ", false },
        { "\n> @", "\n", false },
        { " me@", ". ", false },
        { "\n```\n@", "\n```\n", false },
        { " ", "! ", false },
    };
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        bool expected[N_NAMES] = { false };
        for (int n_pieces = g_test_rand_int_range(0, 8); n_pieces > 0; n_pieces--) {
            int who = g_test_rand_int_range(0, N_NAMES);
            int how = g_test_rand_int_range(0, G_N_ELEMENTS(settings));
            g_autofree char *name =
                (g_test_rand_bit() ? g_utf8_strup : g_utf8_strdown)(names[who], -1);
            g_string_append_printf(text, "%s%s%s", settings[how].before, name, settings[how].after);
            expected[who] |= settings[how].counts;
        }
        bool found[N_NAMES];
        mentions_find(text->str, names, N_NAMES, found);
        g_assert_cmpmem(found, sizeof found, expected, sizeof expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/room-mentions/examples", test_examples);
    g_test_add_func("/room-mentions/finds-what-was-put-in", test_finds_what_was_put_in);
    return g_test_run();
}
