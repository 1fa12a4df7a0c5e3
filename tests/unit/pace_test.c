#include "services/chat/model/pace.h"

enum { MS = G_TIME_SPAN_MILLISECOND, SPACING = 250, START = 5000 * MS };

/* Streams that always have bytes, each read when its time comes. Gives the last gap of any. */
static int64_t settled_gap(size_t n_streams)
{
    Pace pace = { .spacing = SPACING };
    g_autofree int64_t *due = g_new(int64_t, n_streams);
    for (size_t i = 0; i < n_streams; i++)
        due[i] = START + (int64_t)i * SPACING / 2;

    int64_t gap = 0;
    for (size_t read = 0; read < 10 * n_streams; read++) {
        int64_t *now = &due[read % n_streams];
        gap = pace_book(&pace, *now) - *now;
        *now += gap;
    }
    return gap;
}

static void test_few_are_not_slowed(void)
{
    g_assert_cmpint(settled_gap(1), ==, (int64_t)PACE_MIN_MS * MS);
    g_assert_cmpint(settled_gap(40), ==, (int64_t)PACE_MIN_MS * MS);
}

static void test_many_share_the_reads(void)
{
    g_assert_cmpint(settled_gap(2000), ==, (int64_t)2000 * SPACING);
}

/* Streams that end at once book reads that they never make. */
static void test_no_debt_builds_up(void)
{
    Pace pace = { .spacing = SPACING };
    for (int i = 0; i < 100000; i++)
        g_assert_cmpint(pace_book(&pace, START), <=, START + PACE_MAX_MS * MS);

    const int64_t later = START + PACE_MAX_MS * MS;
    g_assert_cmpint(pace_book(&pace, later), ==, later + (int64_t)PACE_MIN_MS * MS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pace/few-are-not-slowed", test_few_are_not_slowed);
    g_test_add_func("/pace/many-share-the-reads", test_many_share_the_reads);
    g_test_add_func("/pace/no-debt-builds-up", test_no_debt_builds_up);
    return g_test_run();
}
