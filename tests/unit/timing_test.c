#include "common/time/timing.h"

static void test_words(void)
{
    static const char *const cases[][2] = {
        { "0 9 * * MON-Friday", "At 09:00 on Monday to Friday" },
        { " 0\t9  * * sat, 7\r\n", "At 09:00 on Saturday and Sunday" },
        { "@Daily", "At 00:00 every day" },
        { "*/15 9\u201317 * * *", "Every 15 minutes from 09:00 to 17:45" },
        { "5 * * nov-feb ?",
          "Every hour at minute 5, in January, February, November and December" },
        { "0 8 1,L * *", "At 08:00 on the 1st and the last day of the month" },
        { "0 8 * * tue#2,5L", "At 08:00 on the second Tuesday and the last Friday of the month" },
        { "0 8 13 * fri", "At 08:00 on the 13th of the month and also on Friday" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Cron cron;
        g_autoptr(GString) words = g_string_new(NULL);
        g_assert_true(cron_parse(cases[i][0], &cron, NULL));
        cron_describe(&cron, words);
        g_assert_cmpstr(words->str, ==, cases[i][1]);
    }
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        { "", "has 0" },
        { "0 0 9 * * *", "no seconds" },
        { "*/90 * * * *", "minute" },
        { "*/0 * * * *", "minute" },
        { "0 9 * * 8", "week" },
        { "0 0 30 2 *", "never" },
        { "0 0 1-7 * */7", "some as either" },
        { "0 0 */2 * mon", "some as either" },
        { "@reboot", "shorthands" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Cron cron;
        g_autoptr(GError) error = NULL;
        g_assert_false(cron_parse(cases[i][0], &cron, &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

/* Lord Howe's clocks move by half an hour, and Santiago's at midnight. */
static void test_advance(void)
{
    static const char *const zones[] = { "Europe/Berlin", "Australia/Lord_Howe",
                                         "America/Santiago" };
    static const char *const texts[] = { "*/30 * * * *", "15,45 0-3,23 * * *", "30 2 * * sun" };
    for (size_t i = 0; i < G_N_ELEMENTS(zones) * G_N_ELEMENTS(texts); i++) {
        GTimeZone *zone = zone_find(zones[i % G_N_ELEMENTS(zones)], NULL);
        Cron cron;
        g_assert_true(cron_parse(texts[i / G_N_ELEMENTS(zones)], &cron, NULL));
        int64_t stepped = g_test_rand_int_range(1700000000, 1900000000);
        int64_t leapt = stepped;
        int64_t through = stepped + (int64_t)366 * DAY_SECONDS;
        int64_t count = 0;
        for (int64_t next = 0; (next = cron_after(&cron, zone, stepped)) <= through; count++)
            stepped = next;
        g_assert_cmpint(cron_advance(&cron, zone, &leapt, through, INT64_MAX), ==, count);
        g_assert_cmpint(leapt, ==, stepped);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cron/is-read-as-typed-and-said-in-words", test_words);
    g_test_add_func("/cron/refusals-name-the-cause", test_refusals);
    g_test_add_func("/cron/counting-by-days-agrees-with-stepping", test_advance);
    return g_test_run();
}
