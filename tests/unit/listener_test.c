#include "common/api/listener.h"
#include "common/api/server.h"

#include <glib/gstdio.h>

static void test_probe_tells_a_server_from_none(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *name = g_build_filename(folder, "socket", NULL);

    g_assert_false(listener_probe(name, NULL));
    g_assert_true(server_start(name, NULL));
    g_assert_true(listener_probe(name, NULL));
    server_close();
    server_wait();
    g_assert_false(listener_probe(name, NULL));
    g_assert_cmpint(g_unlink(name), ==, 0);
    g_assert_cmpint(g_rmdir(folder), ==, 0);
}

static void test_bad_names(void)
{
    g_autofree char *long_path = g_strnfill(200, 'x');
    const char *const names[] = { NULL, long_path };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_cmpint(listener_open(names[i], &error), ==, -1);
        g_assert_nonnull(strstr(error->message, "COVEY_SOCKET"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/listener/probe", test_probe_tells_a_server_from_none);
    g_test_add_func("/listener/bad-names", test_bad_names);
    return g_test_run();
}
