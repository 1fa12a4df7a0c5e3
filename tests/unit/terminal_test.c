#include "services/sandbox/terminals/marker.h"
#include "services/sandbox/terminals/scrollback.h"
#include "services/sandbox/terminals/typing.h"

enum { ROUNDS = 300, MAX_PIECES = 60 };

typedef struct {
    const char *name;
    const char *bytes;
    const char *text;
    const char *screen;
} Case;

static const Case cases[] = {
    { "/escapes/colours", "\033[1;31ma\033[0m\r\n", "a\n", "\033[1;31ma\033[0m\r\n" },
    { "/escapes/strings", "a\033]52;c;eA==\ab\033Pq\033\\c", "abc", "ab\033\\c" },
    { "/escapes/unended-string", "a\033]0;title\nb", "a\nb", "a\nb" },
    { "/escapes/character-sets", "\033(Ba\033=b", "ab", "\033(Ba\033=b" },
    { "/escapes/redrawn-line", "\r1%\r2%\r\n", "1%\n2%\n", "\r1%\r2%\r\n" },
    { "/escapes/cursor", "a\033[Cb\033[2;1Hc", "a b\nc", "a\033[Cb\033[2;1Hc" },
    { "/escapes/backspace", "\n\blé\b \bs", "\nls", "\n\blé\b \bs" },
    { "/escapes/cancelled", "\033[3\030a", "a", "\033[3\030a" },
    { "/escapes/broken-utf8", "\xE2\x82z\xFF\xED\xA0\x80", "\uFFFDz\uFFFD\uFFFD",
      "\uFFFDz\uFFFD\uFFFD" },
    { "/escapes/c1-controls", "a\xC2\x9Dz", "az", "az" },
};

static char *read_whole(const char *bytes, size_t length, View view)
{
    GString *out = g_string_new(NULL);
    escapes_read(&(Escapes){ 0 }, bytes, length, view, out);
    return g_string_free(out, false);
}

static void test_case(const void *data)
{
    const Case *given = data;
    g_autofree char *text = read_whole(given->bytes, strlen(given->bytes), VIEW_TEXT);
    g_autofree char *screen = read_whole(given->bytes, strlen(given->bytes), VIEW_SCREEN);
    g_assert_cmpstr(text, ==, given->text);
    g_assert_cmpstr(screen, ==, given->screen);
}

static void test_follows_the_paste_mode(void)
{
    static const struct {
        const char *bytes;
        bool wanted;
    } steps[] = {
        { "\033[2004h", false },  { "\033[?2004h", true },      { "\033[?25l", true },
        { "\033[?2004l", false }, { "\033[?1;2004;25h", true }, { "\033c", false },
    };
    Escapes state = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        escapes_read(&state, steps[i].bytes, strlen(steps[i].bytes), VIEW_TEXT, NULL);
        g_assert_cmpint(state.wants_pastes, ==, steps[i].wanted);
    }
}

/* Backspace is left out: it can take back only what is in the same read. */
static void append_noise(GString *bytes, size_t n_pieces)
{
    static const char *const pieces[] = { "\033", "[",  "]",    "?2004h", "31m",  "\a",
                                          "\r",   "\n", "é",    "🙂",   "\xF0", "\x9F",
                                          "word", "\\", "\030", "H" };
    for (size_t i = 0; i < n_pieces; i++)
        g_string_append(bytes, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
}

static int64_t step_from(int64_t at, int64_t end, int longest)
{
    int64_t next = at + g_test_rand_int_range(1, longest);
    return MIN(next, end);
}

static void check_any_cuts(const GString *bytes, View view, int longest_cut)
{
    Scrollback log = { 0 };
    const int64_t end = (int64_t)bytes->len;
    while (log.end < end)
        scrollback_add(&log, bytes->str + log.end,
                       (size_t)(step_from(log.end, end, longest_cut) - log.end), NULL);

    g_autoptr(GString) joined = g_string_new(NULL);
    for (int64_t at = scrollback_start(&log), next = 0; at < end; at = next) {
        g_autoptr(GString) piece = g_string_new(NULL);
        next = step_from(at, end, longest_cut);
        scrollback_read(&log, at, next, view, piece);
        g_assert_true(g_utf8_validate_len(piece->str, piece->len, NULL));
        g_string_append(joined, piece->str);
    }
    g_autofree char *whole = read_whole(bytes->str, bytes->len, view);
    g_autofree char *dropped = read_whole(bytes->str, (size_t)scrollback_start(&log), view);
    g_assert_true(g_str_equal(joined->str, whole + strlen(dropped)));
    scrollback_clear(&log);
}

static void test_cuts_change_nothing(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) bytes = g_string_new(NULL);
        append_noise(bytes, (size_t)g_test_rand_int_range(0, MAX_PIECES));
        check_any_cuts(bytes, (View)(round % 3), 5);
    }
}

static void test_wrapping_round_changes_nothing(void)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    append_noise(bytes, TERMINAL_LOG_BYTES * 3 / 4);
    g_assert_cmpuint(bytes->len, >, TERMINAL_LOG_BYTES + SCROLLBACK_BLOCK_BYTES);
    check_any_cuts(bytes, VIEW_TEXT, 3 * SCROLLBACK_BLOCK_BYTES);
}

static void test_marker_stands_alone(void)
{
    g_autoptr(Marker) marker = marker_new("DONE", "echo DONE", NULL);
    g_assert_false(marker_scan(marker, "$ echo DONE\nDONE2\nnot DONE\n⏺ DO"));
    g_assert_false(marker_scan(marker, "NE."));
    g_assert_true(marker_scan(marker, "\n"));
    g_assert_null(marker_new("DONE", " - DONE ends it", NULL));
    g_assert_null(marker_new("--", "", NULL));
}

static void test_marker_ignores_any_wrapping_of_its_echo(void)
{
    const char *sent = "Fix it. Print __DONE__ at the end, just: __DONE__";
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) echo = g_string_new("> ");
        for (int drawing = 0; drawing < 2; drawing++)
            for (const char *at = sent; *at; at++)
                g_string_append(g_string_append_c(echo, *at),
                                *at == ' ' && g_test_rand_bit() ? " │\n│ " : "");
        g_autoptr(Marker) marker = marker_new("__DONE__", sent, NULL);
        g_assert_false(marker_scan(marker, g_string_append(echo, "\n")->str));
        g_assert_true(marker_scan(marker, "__DONE__\n"));
    }
}

static void test_paste_cannot_be_ended(void)
{
    g_autofree char *safe = typing_disarm("a\033[201~b\033[2\033[201~01~\003\xC2\x9B\r\nc\r\td");
    g_assert_cmpstr(safe, ==, "ab[201~\nc\n\td");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    g_test_add_func("/escapes/follows-the-paste-mode", test_follows_the_paste_mode);
    g_test_add_func("/scrollback/cuts-change-nothing", test_cuts_change_nothing);
    g_test_add_func("/scrollback/wrapping-round-changes-nothing",
                    test_wrapping_round_changes_nothing);
    g_test_add_func("/marker/stands-alone", test_marker_stands_alone);
    g_test_add_func("/marker/ignores-any-wrapping-of-its-echo",
                    test_marker_ignores_any_wrapping_of_its_echo);
    g_test_add_func("/typing/paste-cannot-be-ended", test_paste_cannot_be_ended);
    return g_test_run();
}
