#include "services/storage/wiki/links.h"

static char *links_of(const char *text)
{
    g_autoptr(GPtrArray) names = wiki_find_links(text);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(",", (char **)names->pdata);
}

static void test_links(void)
{
    static const char *const cases[][2] = {
        { "[[A]] [[ B c |label]] [[D#Part]] [[A]]", "A,B c,D" },
        { "| [[A\\|label]] |", "A" },
        { "[[[A]]] [[]] [[#Part]] [[B\n]] [[C]", "A" },
        { "`[[A]]` ``a ` [[B]]`` \\[[C]] ` [[D]]", "D" },
        { "```sh\nif [[ -f a ]]\n```\n[[A]]\n  ~~~\n[[B]]", "A" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = links_of(cases[i][0]);
        g_assert_cmpstr(found, ==, cases[i][1]);
    }
}

static void test_long_span(void)
{
    g_autofree char *gap = g_strnfill(1000, ' ');
    g_autofree char *text = g_strconcat("`[[A]]", gap, "`", NULL);
    g_autofree char *found = links_of(text);
    g_assert_cmpstr(found, ==, "A");
}

static void test_keys(void)
{
    g_autofree char *typed = wiki_key(" CAFE\xCC\x81\t Straße Ａ");
    g_assert_cmpstr(typed, ==, "café strasse a");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wiki/links-are-found-outside-code", test_links);
    g_test_add_func("/wiki/names-match-however-they-are-typed", test_keys);
    g_test_add_func("/wiki/a-closing-tick-is-sought-only-so-far", test_long_span);
    return g_test_run();
}
