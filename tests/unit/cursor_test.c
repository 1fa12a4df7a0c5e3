/* Plays random runs to a listener that loses news and is cut off, and checks what it ends up with.
 */
#include "services/chat/live/cursor.h"

enum { N_SEEDS = 500, MAX_VERSIONS = 64 };

typedef struct {
    GRand *random;

    /* The chat. A run's earlier change is replaced by its later one, as its row is. */
    json_t *changes[MAX_VERSIONS];
    int64_t version;
    int64_t run_version;
    int64_t draft;
    GString *written;

    /* The listener. Once cut off, it hears nothing until it resumes from the last id. */
    Cursor cursor;
    bool cut_off;
    char *last_id;
    GString *shown;
    int n_replies;
    int n_endings;
} World;

static bool chance(World *world, double probability)
{
    return g_rand_double(world->random) < probability;
}

static void hear(const char *name, const json_t *event, void *data)
{
    World *world = data;
    if (world->cut_off)
        return;
    if (g_str_equal(name, "delta")) {
        g_string_append(world->shown, json_get_text(event, "text"));
    } else if (g_str_equal(name, "reset")) {
        g_string_truncate(world->shown, 0);
    } else if (g_str_equal(name, "message")) {
        g_assert_cmpstr(world->shown->str, ==, json_get_text(event, "text"));
        world->n_replies++;
    } else if (json_has_text(event, "status", "completed")) {
        g_assert_cmpint(world->n_replies, ==, 1);
        world->n_endings++;
    }
    g_free(world->last_id);
    world->last_id = cursor_format(&world->cursor);
    world->cut_off = chance(world, 0.2);
}

static void catch_up(World *world)
{
    if (world->cut_off)
        g_assert_true(cursor_parse(world->last_id, &world->cursor));
    world->cut_off = false;
    for (int64_t version = world->cursor.version + 1; version <= world->version; version++)
        if (world->changes[version])
            cursor_take_change(&world->cursor, world->changes[version], &(Emitter){ hear, world });
}

static void commit(World *world, const char *kind, json_t *record)
{
    world->version++;
    world->changes[world->version] =
        json_pack("{s:s, s:I, s:I, s:o}", "kind", kind, "version", (json_int_t)world->version,
                  "draft", (json_int_t)world->draft, "record", record);
    if (chance(world, 0.6))
        catch_up(world);
}

static void set_status(World *world, const char *status)
{
    g_clear_pointer(&world->changes[world->run_version], json_decref);
    world->run_version = world->version + 1;
    if (g_str_equal(status, "running"))
        world->draft = world->run_version;
    commit(world, "run", json_pack("{s:s, s:s}", "id", "run", "status", status));
}

static bool publish_from(World *world, size_t at)
{
    json_auto_t *piece =
        json_pack("{s:I, s:s, s:s, s:I}", "draft", (json_int_t)world->draft, "run_id", "run",
                  "text", world->written->str + at, "text_at", (json_int_t)at);
    return cursor_take_piece(&world->cursor, piece, &(Emitter){ hear, world });
}

static void write_draft(World *world)
{
    g_string_truncate(world->written, 0);
    set_status(world, "running");
    for (int n_pieces = g_rand_int_range(world->random, 0, 8); n_pieces > 0; n_pieces--) {
        size_t at = world->written->len;
        g_string_append_printf(world->written, "漢%u ", g_rand_int(world->random) % 1000);
        if (chance(world, 0.3))
            catch_up(world);
        if (chance(world, 0.7) && !publish_from(world, at))
            g_assert_true(publish_from(world, 0));
    }
}

static void play(World *world)
{
    set_status(world, "queued");
    for (int n_failures = g_rand_int_range(world->random, 0, 4); n_failures > 0; n_failures--) {
        write_draft(world);
        if (chance(world, 0.5)) /* its worker died */
            set_status(world, "queued");
    }
    write_draft(world);
    commit(world, "message", json_pack("{s:s, s:s}", "run_id", "run", "text", world->written->str));
    set_status(world, "completed");
    do
        catch_up(world);
    while (world->cut_off);
}

static void test_deltas_add_up_to_the_reply_whatever_is_lost(void)
{
    for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) written = g_string_new(NULL);
        g_autoptr(GString) shown = g_string_new(NULL);
        World world = { .random = random, .written = written, .shown = shown };

        play(&world);
        g_assert_cmpint(world.n_replies, ==, 1);
        g_assert_cmpint(world.n_endings, ==, 1);

        g_free(world.last_id);
        for (size_t i = 0; i < MAX_VERSIONS; i++)
            json_decref(world.changes[i]);
    }
}

static json_t *piece_of(int draft, int start, int end)
{
    return json_pack("{s:i, s:s#, s:i, s:s, s:i}", "draft", draft, "text", &"abcdef"[start],
                     end - start, "text_at", start, "reasoning", "", "reasoning_at", 0);
}

static void test_pieces_join_only_without_a_gap(void)
{
    for (int start = 0; start <= 6; start++)
        for (int end = start; end <= 6; end++) {
            json_auto_t *piece = piece_of(1, 2, 4);
            json_auto_t *later = piece_of(1, start, end);
            json_auto_t *of_another_draft = piece_of(2, start, end);
            bool joins = start <= 4 && end >= 4;
            json_auto_t *expected = joins ? piece_of(1, MIN(start, 2), end) : piece_of(1, 2, 4);

            g_assert_false(cursor_join_pieces(piece, of_another_draft));
            g_assert_cmpint(cursor_join_pieces(piece, later), ==, joins);
            g_assert_true(json_equal(piece, expected));
        }
}

static void test_later_reasoning_does_not_overtake_text(void)
{
    json_auto_t *with_text = piece_of(1, 0, 2);
    json_auto_t *without_text = piece_of(1, 2, 2);
    json_auto_t *thought = piece_of(1, 2, 2);
    json_object_set_new(thought, "reasoning", json_string("Hmm"));

    g_assert_false(cursor_join_pieces(with_text, thought));
    g_assert_true(cursor_join_pieces(without_text, thought));
    g_assert_true(json_equal(without_text, thought));
}

static void test_only_our_ids_parse(void)
{
    const char *others[] = {
        "", "1", "1-2-3", "1-2-3-4-5", "1-2-3-x", "-1-2-3-4", "99999999999999999999-0-0-0"
    };
    Cursor cursor;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(cursor_parse(others[i], &cursor));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cursor/deltas-add-up-to-the-reply-whatever-is-lost",
                    test_deltas_add_up_to_the_reply_whatever_is_lost);
    g_test_add_func("/cursor/pieces-join-only-without-a-gap", test_pieces_join_only_without_a_gap);
    g_test_add_func("/cursor/later-reasoning-does-not-overtake-text",
                    test_later_reasoning_does_not_overtake_text);
    g_test_add_func("/cursor/only-our-ids-parse", test_only_our_ids_parse);
    return g_test_run();
}
