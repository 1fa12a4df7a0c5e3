/* What reaches the screen: tables, records, JSON and a growing reply. */
#include "cli/render.h"
#include "cli/reply.h"
#include "cli/terminal.h"
#include "common/error.h"

static json_t *parse(const char *single_quoted)
{
    g_autofree char *text = g_strdelimit(g_strdup(single_quoted), "'", '"');
    json_t *value = json_loads(text, 0, NULL);
    g_assert_nonnull(value);
    return value;
}

static void assert_table(const char *items_text, const char *columns_text, size_t width,
                         const char *expected)
{
    json_auto_t *items = parse(items_text);
    json_auto_t *columns = columns_text ? parse(columns_text) : NULL;
    g_autofree char *table = render_table(items, columns, width);
    g_assert_cmpstr(table, ==, expected);
}

static void test_alignment(void)
{
    assert_table("[{'name': '日本語', 'ok': true}, {'name': 'e\\u0301\\nx', 'ok': null}]", NULL, 0,
                 "NAME    OK\n"
                 "日本語  yes\n"
                 "e\u0301 x     -\n");
}

static void test_columns(void)
{
    assert_table("[{'a': 1, 'b': [{'id': 'x'}, {'id': 'y', 'name': 'Y'}], 'c': 2}]", "['b', 'a']",
                 0, "B     A\nx, Y  1\n");
}

static void test_cutting(void)
{
    assert_table("[{'id': '0123456789abcdefghij', 'title': 'a title that goes on and on'}]", NULL,
                 36, "ID                    TITLE\n0123456789abcdefghij  a title that …\n");
    assert_table("[{'a': 1, 'b': 2, 'c': 3, 'd': 4, 'e': 5}]", NULL, 11,
                 "A  B  C  D\n1  2  3  4\n");
}

static void test_fitting_is_exact(void)
{
    static const char *const pieces[] = { "a", "é", "語", "🐦", "\u0301", " " };
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (int n = g_test_rand_int_range(0, 12); n > 0; n--)
            g_string_append(line, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
        size_t columns = (size_t)g_test_rand_int_range(0, 16);
        g_autoptr(GString) fitted = g_string_new(NULL);
        terminal_append_fitted(fitted, line->str, columns);
        g_assert_cmpuint(terminal_width(fitted->str), ==, columns);
    }
}

static void test_record(void)
{
    json_auto_t *record = parse("{'id': 'a', 'made_at': '2027-01-02T23:30:00.5Z', 'usd': 0.25,"
                                " 'text': 'one\\r\\ntwo\\u001b[2J', 'rows': [{'n': 1}, {'n': 2}]}");
    g_autofree char *text = render_record(record, 0);
    g_assert_cmpstr(text, ==,
                    "id       a\n"
                    "made_at  2027-01-03 01:30\n"
                    "usd      $0.25\n"
                    "text     one\n"
                    "         two\uFFFD[2J\n"
                    "rows:\n  N\n  1\n  2\n");
}

static void test_json(void)
{
    json_auto_t *value = parse("['\\u001b\\u007f\\u009bü\\udb40\\udc41', 1700000000.123456]");
    g_autofree char *text = render_json(value, false);
    g_assert_cmpstr(text, ==, "[\"\\u001B\\u007F\\u009Bü\\uDB40\\uDC41\",1700000000.123456]\n");
}

/* Feeds [[event, data], ...] to a reply for the run "r", and checks the screen and the outcome. */
static void assert_reply(const char *events_text, const char *screen, const char *failure)
{
    g_autofree char *shown = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&shown, &length);
    g_auto(Reply) reply = { .screen = out, .notes = out };
    reply_begin(&reply, "r");

    json_auto_t *events = parse(events_text);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        g_assert_false(reply_has_ended(&reply));
        reply_take(&reply, json_string_value(json_array_get(event, 0)), json_array_get(event, 1));
    }
    reply_end_line(&reply);
    fclose(out);

    g_autoptr(GError) error = NULL;
    g_assert_true(reply_has_ended(&reply));
    g_assert_cmpint(reply_check(&reply, &error), ==, !failure);
    g_assert_cmpstr(error ? error->message : NULL, ==, failure);
    g_assert_cmpstr(shown, ==, screen);
}

#define DELTA(text) "['delta', {'run_id': 'r', 'text': '" text "'}],"
#define MESSAGE(text) "['message', {'run_id': 'r', 'role': 'assistant', 'text': '" text "'}],"
#define COMPLETED "['run', {'id': 'r', 'status': 'completed'}]"

static void test_reply_keeps_to_its_run(void)
{
    assert_reply("[['message', {'run_id': 'r', 'role': 'user', 'text': 'Q'}],"
                 " ['delta', {'run_id': 'other', 'text': 'X'}],"
                 " ['run', {'id': 'other', 'status': 'failed'}],"
                 " ['reasoning', {'run_id': 'r', 'text': 'Hm'}]," DELTA("A") MESSAGE("AB") COMPLETED
                 "]",
                 "Thinking: Hm\nAB\n", NULL);
}

static void test_reply_starts_again(void)
{
    const char *screen = "A\nThat reply was cut off, and starts again.\nB\n";
    assert_reply("[" DELTA("A") "['reset', {'run_id': 'r'}]," DELTA("B") MESSAGE("B") COMPLETED "]",
                 screen, NULL);
    assert_reply("[" DELTA("A") MESSAGE("B") COMPLETED "]", screen, NULL);
}

static void test_reply_fails(void)
{
    assert_reply("[['run', {'id': 'r', 'status': 'running', 'notice': 'Waiting'}],"
                 " ['run', {'id': 'r', 'status': 'running', 'notice': 'Waiting'}],"
                 " ['run', {'id': 'r', 'status': 'failed', 'error': 'No credit.'}]]",
                 "Waiting\n", "No credit.");
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "EET-2", true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cli/render/wide-characters-align", test_alignment);
    g_test_add_func("/cli/render/named-columns-are-shown-in-order", test_columns);
    g_test_add_func("/cli/render/text-is-cut-and-ids-are-not", test_cutting);
    g_test_add_func("/cli/render/fitting-is-exact", test_fitting_is_exact);
    g_test_add_func("/cli/render/records-are-whole-and-clean", test_record);
    g_test_add_func("/cli/render/json-holds-no-controls", test_json);
    g_test_add_func("/cli/reply/keeps-to-its-run", test_reply_keeps_to_its_run);
    g_test_add_func("/cli/reply/starts-again", test_reply_starts_again);
    g_test_add_func("/cli/reply/fails-with-the-cause", test_reply_fails);
    return g_test_run();
}
