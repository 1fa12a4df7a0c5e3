/* DATABASE_URL as people type it. */
#include "common/db/url.h"

static void test_taken(void)
{
    static const char *const urls[] = {
        "postgresql://covey:s%40e%2Fcret@db.test:5432/covey?sslmode=verify-full",
        "postgres://covey:se?c:ret@one.test,[::1]:5433/covey",
        "postgresql://covey@/covey?host=/home/a@b/sockets",
        "postgresql://db.test/covey?user=covey@db&password=se/c@ret",
        "host=db.test password=se://c@r@et",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++)
        g_assert_true(db_url_check(urls[i], NULL));
}

static void test_refused_unquoted(void)
{
    static const struct {
        const char *url;
        const char *advice;
    } cases[] = {
        { "postgresql://covey:se@cret@db.test/covey", "%40" },
        { "postgresql://covey:se/cret@db.test/covey", "%2F" },
        { "postgres://covey:s@e/cret@db.test/covey", "%40" },
        { "postgresql://covey:se%cret@db.test/covey", "must look like" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(db_url_check(cases[i].url, &error));
        g_assert_nonnull(strstr(error->message, cases[i].advice));
        g_assert_null(strstr(error->message, "cret"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/db-url/taken", test_taken);
    g_test_add_func("/db-url/refused-unquoted", test_refused_unquoted);
    return g_test_run();
}
