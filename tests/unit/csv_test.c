#include "services/storage/records/csv.h"

#include <stdbool.h>

static void assert_cell(const char *text, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    csv_append_row(out, &text, 1);
    g_autofree char *line = g_strconcat(expected, "\r\n", NULL);
    g_assert_cmpstr(out->str, ==, line);
}

static void test_quoting(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    csv_append_row(out, (const char *[]){ "a", NULL, "", "0.5", "b,c" }, 5);
    g_assert_cmpstr(out->str, ==, "a,,,0.5,\"b,c\"\r\n");

    assert_cell("say \"hi\"", "\"say \"\"hi\"\"\"");
    assert_cell("two\r\nlines", "\"two\r\nlines\"");
    assert_cell("Émile", "\"Émile\"");
    assert_cell("2027-01-02T03:04:05Z", "2027-01-02T03:04:05Z");
}

static void test_formulas(void)
{
    assert_cell("=1+1", "\"'=1+1\"");
    assert_cell("+1", "\"'+1\"");
    assert_cell("-1", "\"'-1\"");
    assert_cell("@SUM(A1)", "\"'@SUM(A1)\"");
    assert_cell("＝1", "\"'＝1\"");
    assert_cell(" \t=1", "\" \t'=1\"");
    assert_cell("a;=1", "\"a;'=1\"");
    assert_cell("a;\"=1", "\"a;\"\"'=1\"");
    assert_cell("a = b", "a = b");
}

/* However a spreadsheet splits the line, no piece is a formula, and only apostrophes were added. */
static void test_any_text(void)
{
    static const char alphabet[] = "a1 =+-@\";,\t\r\n";
    for (int round = 0; round < 2000; round++) {
        char text[12] = { 0 };
        for (int i = g_test_rand_int_range(0, sizeof text); i-- > 0;)
            text[i] = alphabet[g_test_rand_int_range(0, sizeof alphabet - 1)];

        g_autoptr(GString) out = g_string_new(NULL);
        csv_append_row(out, (const char *[]){ text }, 1);
        g_assert_false(g_regex_match_simple("(^|[;\t\r\n])[\\s\"]*[-=+@]", out->str, 0, 0));

        bool is_quoted = out->str[0] == '"';
        g_string_truncate(out, out->len - strlen(is_quoted ? "\"\r\n" : "\r\n"));
        g_string_erase(out, 0, is_quoted);
        g_string_replace(out, "'", "", 0);
        g_string_replace(out, "\"\"", "\"", 0);
        g_assert_cmpstr(out->str, ==, text);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv/quoting", test_quoting);
    g_test_add_func("/csv/formulas-become-text", test_formulas);
    g_test_add_func("/csv/any-text", test_any_text);
    return g_test_run();
}
