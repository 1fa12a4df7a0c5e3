#include "common/text.h"
#include "services/sandbox/inside/files_replace.h"
#include "services/sandbox/inside/files_text.h"

#define BYTES(literal) g_string_new_len(literal, sizeof(literal) - 1)

enum { SEED = 7, ROUNDS = 2000 };

static void check_edit(const char *before, Replacement replacement, const char *after)
{
    g_autoptr(GString) content = g_string_new(before);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) result = content_replace(content, &replacement, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(result->str, ==, after);
}

static void check_miss(const char *before, Replacement replacement, const char *reason)
{
    g_autoptr(GString) content = g_string_new(before);
    g_autoptr(GError) error = NULL;
    g_assert_null(content_replace(content, &replacement, &error));
    if (!strstr(error->message, reason))
        g_error("\"%s\" lacks \"%s\"", error->message, reason);
}

static void test_edits_replace_what_was_counted(void)
{
    check_edit("one two", (Replacement){ "two", "2", 1 }, "one 2");
    check_edit("a a a", (Replacement){ "a", "aa", 3 }, "aa aa aa");
    check_edit("a a a", (Replacement){ "a", "", 0 }, "  ");
    check_edit("aaaa", (Replacement){ "aa", "b", 2 }, "bb");
}

static void test_edits_keep_line_ends_and_marks(void)
{
    check_edit(BYTE_ORDER_MARK "a\r\nb\r\nc", (Replacement){ "a\nb", "x\ny\r\nz", 1 },
               BYTE_ORDER_MARK "x\r\ny\r\nz\r\nc");
    check_edit("a\r\nb\r\n", (Replacement){ "\nb\n", "\n", 1 }, "a\r\n");
    check_edit("a\nb\n", (Replacement){ "a\r\nb", "c", 1 }, "c\n");
    check_edit("a\r\nb\nc\nd\r", (Replacement){ "b", "x\ny", 1 }, "a\r\nx\ny\nc\nd\r");
}

static void test_misses_say_why(void)
{
    check_miss("a\nb\na\n", (Replacement){ "a", "", 1 }, "is 2, not 1 (at line 1, 3)");
    check_miss("a\n", (Replacement){ "a", "", 2 }, "is 1, not 2");
    check_miss("aaa", (Replacement){ "aa", "", 1 }, "is 2, not 1");
    check_miss("a\n", (Replacement){ "b", "", 0 }, "not in the file");
    check_miss("", (Replacement){ " ", "", 1 }, "not in the file");
    check_miss("x\n\n\tif (a)\n\t\tb;", (Replacement){ "  if (a)\n    b;", "", 1 },
               "white space from the text at line 3");
    check_miss("caf\xE9", (Replacement){ "caf\uFFFD", "", 1 }, "one side");

    g_autofree char *many = g_strnfill(10000, 'a');
    check_miss(many, (Replacement){ "a", "", 1 }, "1 and later)");
    check_miss(many, (Replacement){ "a", many, 0 }, "50 MiB");
}

static GString *random_bytes(GRand *random)
{
    static const char alphabet[] = "ab \r\n\n\0\xFF\xC3\xA9";
    GString *bytes = g_string_new(NULL);
    for (int length = g_rand_int_range(random, 0, 60); length > 0; length--)
        g_string_append_c(bytes, alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)]);
    return bytes;
}

static GString *between(const GString *head, const char *middle, const GString *tail)
{
    GString *whole = g_string_append(g_string_new_len(head->str, (gssize)head->len), middle);
    return g_string_append_len(whole, tail->str, (gssize)tail->len);
}

static void test_edits_touch_no_other_byte(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) head = random_bytes(random);
        g_autoptr(GString) tail = random_bytes(random);
        g_autoptr(GString) before = between(head, round % 2 ? "<x\r\ny>" : "<x\ny>", tail);
        g_autoptr(GString) expected = between(head, "é", tail);
        g_autoptr(GString) after =
            content_replace(before, &(Replacement){ "<x\ny>", "é", 1 }, NULL);
        g_assert_cmpmem(after->str, after->len, expected->str, expected->len);
    }
}

static void check_shown(const char *file, LineRange range, const char *expected)
{
    g_autoptr(GString) content = g_string_new(file);
    g_autoptr(GString) shown = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_assert_cmpstr(content_show(content, range, shown, &error) ? shown->str : error->message, ==,
                    expected);
}

static void test_ranges_are_shown_with_their_place(void)
{
    check_shown(BYTE_ORDER_MARK "a\r\nb", (LineRange){ 1, 9, 99 }, "a\nb");
    check_shown("a\nb\nc\n", (LineRange){ 2, 2, 99 }, "b\n[Lines 2 to 2 of 3.]");
    check_shown("a\nb\nc\n", (LineRange){ 1, 0, 4 },
                "a\nb\n[Lines 1 to 2 of 3. Read on with start_line 3.]");
    check_shown("a\nlong", (LineRange){ 2, 0, 1 }, "long\n[Lines 2 to 2 of 2.]");
    check_shown("a\n", (LineRange){ 2, 0, 99 }, "start_line is past the end: the last line is 1.");
    check_shown("a\nb\n", (LineRange){ 2, 1, 99 }, "end_line comes before start_line.");
    check_shown("a\rb", (LineRange){ 1, 0, 99 },
                "a\rb\n[Some lines hold a lone carriage return; write it as \\r in an edit.]");
    check_shown("", (LineRange){ 1, 0, 99 }, "");
}

/* The alphabet has no bracket, so the first one begins the notes. */
static void test_reading_on_gives_every_line_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) content = g_string_append_c(random_bytes(random), '\n');
        g_autoptr(GString) joined = g_string_new(NULL);
        for (LineRange range = { 1, 0, (size_t)round % 40 }; range.first > 0;) {
            g_autoptr(GString) part = g_string_new(NULL);
            g_assert_true(content_show(content, range, part, NULL));
            g_string_append_len(joined, part->str, (gssize)strcspn(part->str, "["));
            const char *next = strstr(part->str, "start_line ");
            range.first = next ? g_ascii_strtoll(next + strlen("start_line "), NULL, 10) : 0;
        }
        g_autoptr(GString) plain = content_with_lf(content->str, content->len);
        g_autofree char *expected = text_from_bytes(plain->str, plain->len);
        g_assert_cmpstr(joined->str, ==, expected);
    }
}

static void test_stray_bytes_are_not_binary(void)
{
    g_autoptr(GString) log = BYTES("\x1b[31merror\x1b[0m\0\xFF\tcaf\xE9\r\n");
    g_autoptr(GString) program = BYTES("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0");
    g_autoptr(GString) wide = BYTES("\xFF\xFEh\0");
    g_assert_true(content_check_text(log, "log", NULL));
    g_assert_false(content_check_text(program, "program", NULL));
    g_assert_false(content_check_text(wide, "wide", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/file-text/edits-replace-what-was-counted",
                    test_edits_replace_what_was_counted);
    g_test_add_func("/file-text/edits-keep-line-ends-and-marks",
                    test_edits_keep_line_ends_and_marks);
    g_test_add_func("/file-text/misses-say-why", test_misses_say_why);
    g_test_add_func("/file-text/edits-touch-no-other-byte", test_edits_touch_no_other_byte);
    g_test_add_func("/file-text/ranges-are-shown-with-their-place",
                    test_ranges_are_shown_with_their_place);
    g_test_add_func("/file-text/reading-on-gives-every-line-once",
                    test_reading_on_gives_every_line_once);
    g_test_add_func("/file-text/stray-bytes-are-not-binary", test_stray_bytes_are_not_binary);
    return g_test_run();
}
