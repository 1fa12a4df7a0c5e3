#include "common/text.h"

#define REPLACEMENT "\xEF\xBF\xBD"

static void check_summary(const char *text, size_t max_chars, const char *expected)
{
    g_autofree char *summary = text_summary(text, max_chars);
    g_assert_cmpstr(summary, ==, expected);
}

static void test_bad_bytes_are_replaced(void)
{
    g_autofree char *text = text_from_bytes("a\0b\xff", 4);
    g_assert_cmpstr(text, ==, "a" REPLACEMENT "b" REPLACEMENT);
    g_autofree char *empty = text_from_bytes(NULL, 0);
    g_assert_cmpstr(empty, ==, "");
}

static void test_summary_is_one_line(void)
{
    check_summary("  one\r\n\ttwo \x1b[31m ", 20, "one two [31m");
    check_summary("exact", 5, "exact");
    check_summary("exact \n", 5, "exact");
    check_summary("longer", 5, "long…");
    check_summary("", 5, "");
}

static void test_summary_never_cuts_a_character(void)
{
    for (size_t padding = 0; padding < 14; padding++) {
        g_autofree char *start = g_strnfill(padding, 'a');
        g_autofree char *text = g_strconcat(start, "漢字🦜é 漢字🦜é 漢字🦜é", NULL);
        g_autofree char *summary = text_summary(text, 10);
        g_assert_true(g_utf8_validate(summary, -1, NULL));
        g_assert_cmpint(g_utf8_strlen(summary, -1), ==, 10);
        g_assert_true(g_str_has_suffix(summary, "…"));
    }
}

static void test_files_read_alike_however_saved(void)
{
    const char *saved[] = { "a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r",
                            (BYTE_ORDER_MARK "a\r\n\nb\n") };
    for (size_t i = 0; i < G_N_ELEMENTS(saved); i++) {
        g_autoptr(GString) text = g_string_new(">");
        text_append_file(text, saved[i]);
        g_assert_cmpstr(text->str, ==, ">a\n\nb\n");
    }
}

static void test_blank(void)
{
    g_assert_true(text_is_blank(NULL));
    g_assert_true(text_is_blank(" \t\r\n\xE3\x80\x80"));
    g_assert_false(text_is_blank(" . "));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/bad-bytes-are-replaced", test_bad_bytes_are_replaced);
    g_test_add_func("/text/summary-is-one-line", test_summary_is_one_line);
    g_test_add_func("/text/summary-never-cuts-a-character", test_summary_never_cuts_a_character);
    g_test_add_func("/text/files-read-alike-however-saved", test_files_read_alike_however_saved);
    g_test_add_func("/text/blank", test_blank);
    return g_test_run();
}
