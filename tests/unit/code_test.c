#include "common/cancel.h"
#include "common/text.h"
#include "services/sandbox/inside/code/frames.h"
#include "services/sandbox/inside/code/importance.h"
#include "services/sandbox/inside/code/listing.h"
#include "services/sandbox/inside/code/lsp.h"

enum { SEED = 11, ROUNDS = 300, PIECES = 30, PATIENCE_MS = 60 * 1000 };

static void test_bad_frames_are_refused(void)
{
    g_autofree char *endless = g_strnfill(FRAME_MAX_HEAD_BYTES, 'x');
    const char *const frames[] = { endless, "Content-Length: -2\r\n\r\n{}", "Other: 2\r\n\r\n{}",
                                   "Content-Length: 67108865\r\n\r\n",
                                   "Content-Length: 2\r\n\r\n[]" };
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        json_auto_t *message = NULL;
        g_assert_cmpint(frame_read(frames[i], strlen(frames[i]), &message, NULL), ==, -1);
    }
}

/* Wherever a word stands, the server's position for it leads back to our line and column. */
static void test_positions_go_there_and_back(void)
{
    static const char *const pieces[] = { " ", "é", "😀", "\n", "\r\n", "\r ", "\u2028", "\xFF" };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(g_rand_boolean(random) ? BYTE_ORDER_MARK : "");
        Spot spot = { 1, 2 };
        for (int left = g_rand_int_range(random, 0, PIECES); left > 0; left--) {
            const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];
            g_string_append(text, piece);
            spot.column += *piece == '\r' ? 2 : 1;
            spot = strchr(piece, '\n') ? (Spot){ spot.line + 1, 2 } : spot;
        }
        g_string_append(text, " word\n");
        g_autoptr(Listing) listing =
            listing_new(language_of(round % 2 ? "a.c" : "a.ts"), text->str, text->len);
        json_auto_t *position = listing_position(listing, listing_find(listing, spot, "word"));
        g_assert_cmpint(listing_spot(listing, position).line, ==, spot.line);
        g_assert_cmpint(listing_spot(listing, position).column, ==, spot.column);
    }
}

static void check_first(const char *imports, const char *expected)
{
    static const char *const names[] = { "a/util.h",      "b/util.h",    "main.c",
                                         "tests/help.ts", "ui/index.ts", "pkg/db.py",
                                         "store/disk.go" };
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_ptr_array_add(paths, (void *)names[i]);
    g_autofree char *often = g_strjoin("\n", imports, imports, imports, imports, imports, NULL);
    importance_sort(paths, often);
    g_assert_cmpstr(paths->pdata[0], ==, expected);
}

static void test_imported_files_come_first(void)
{
    check_first("", "main.c");
    check_first("b/util.h", "b/util.h");
    check_first("../ui", "ui/index.ts");
    check_first("pkg.db.Table", "pkg/db.py");
    check_first("example.com/shop/store", "store/disk.go");
    check_first("./help.ts", "main.c");
}

static void count_notification(const json_t *notification G_GNUC_UNUSED, void *count)
{
    ++*(int *)count;
}

/* Through cat, the client answers its own requests: a ping well, and any other with an error. */
static void test_a_late_answer_is_not_the_next_questions(void)
{
    int n_heard = 0;
    Lsp *lsp = lsp_start((const char *[]){ "cat", NULL }, count_notification, &n_heard, NULL);
    const int64_t deadline = time_after_ms(PATIENCE_MS);
    g_assert_null(lsp_ask(lsp, "given-up", json_object(), time_after_ms(0), NULL));

    /* The first echo follows the request's, and the second its answer's. */
    for (int round = 1; round <= 2; round++) {
        lsp_notify(lsp, "echo", json_object());
        while (n_heard < round)
            g_assert_true(lsp_wait(lsp, deadline, NULL));
    }
    json_auto_t *result = lsp_ask(lsp, "ping", json_object(), deadline, NULL);
    g_assert_nonnull(result);
    lsp_free(lsp);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/code/bad-frames-are-refused", test_bad_frames_are_refused);
    g_test_add_func("/code/positions-go-there-and-back", test_positions_go_there_and_back);
    g_test_add_func("/code/imported-files-come-first", test_imported_files_come_first);
    g_test_add_func("/code/a-late-answer-is-not-the-next-questions",
                    test_a_late_answer_is_not_the_next_questions);
    return g_test_run();
}
