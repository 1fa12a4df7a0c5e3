#include "common/work/brief.h"

static void test_blocked(void)
{
    static const char *const blocked[] = { "BLOCKED: no key", "\n**Blocked**: no key",
                                           "## BLOCKED\nNo key.", "BLOCKED" };
    static const char *const others[] = { "", "Blocked requests are now logged.",
                                          "Done. It was BLOCKED: not any more.", "Unblocked: all" };
    for (size_t i = 0; i < G_N_ELEMENTS(blocked); i++)
        g_assert_true(brief_result_is_blocked(blocked[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(brief_result_is_blocked(others[i]));
}

/* A name that the field offers and the table lacks would silently get the default. */
static void test_templates_differ(void)
{
    g_auto(GStrv) names = g_strsplit(BRIEF_TEMPLATES, " ", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **name = names; *name; name++) {
        char *text = brief_write(&(Brief){ .objective = "Count.", .template = *name, .scope = "" });
        g_assert_null(strstr(text, "What you may touch"));
        g_assert_true(g_hash_table_add(seen, text));
    }
    g_autofree char *usual = brief_write(&(Brief){ .objective = "Count." });
    g_assert_true(g_hash_table_contains(seen, usual));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/brief/blocked-only-as-the-first-word", test_blocked);
    g_test_add_func("/brief/templates-differ", test_templates_differ);
    return g_test_run();
}
