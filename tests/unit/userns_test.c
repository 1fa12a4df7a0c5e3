#include "common/sandbox/userns.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

#define REFUSED "bwrap: setting up uid map: Permission denied"
#define RESTRICTION "sys/kernel/apparmor_restrict_unprivileged_userns"

static char *proc; /* a folder in the place of /proc */

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

static void with_own_proc(const void *test)
{
    proc = g_dir_make_tmp("covey-userns-XXXXXX", NULL);
    g_assert_nonnull(proc);
    ((GTestFunc)test)();
    g_assert_cmpint(nftw(proc, remove_entry, 8, FTW_DEPTH | FTW_PHYS), ==, 0);
    g_free(proc);
}

static void put(const char *name, const char *content)
{
    g_autofree char *path = g_build_filename(proc, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(
        g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void assert_cause(const char *complaint, const char *words)
{
    g_autofree char *cause = userns_explain(proc, complaint);
    if (words)
        g_assert_nonnull(strstr(cause ?: "", words));
    else
        g_assert_null(cause);
}

static void test_open_host(void)
{
    assert_cause(REFUSED, NULL);
    put(RESTRICTION, "0\n");
    put("sys/user/max_user_namespaces", "10\n");
    put("sys/kernel/unprivileged_userns_clone", "1\n");
    const char *labels[] = { "unconfined\n", "covey (unconfined)\n", "covey (complain)\n",
                             "system_u:system_r:container_t:s0", "" };
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        put("self/attr/current", labels[i]);
        assert_cause(REFUSED, NULL);
    }
}

static void test_restriction(void)
{
    put(RESTRICTION, "1\n");
    put("self/attr/apparmor/current", "unconfined\n");
    assert_cause(REFUSED, "kernel.apparmor_restrict_unprivileged_userns is 1");
    assert_cause("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "AppArmor");
    assert_cause("bwrap: Can't find source path /x: No such file or directory", NULL);
}

static void test_profile(void)
{
    put(RESTRICTION, "1\n");
    put("self/attr/current", "docker-default (enforce)\n");
    assert_cause("bwrap: Failed to make / slave: Permission denied", "profile \"docker-default\"");
    put("self/attr/apparmor/current", "strict (enforce)\n");
    assert_cause(REFUSED, "profile \"strict\"");
}

static void test_switched_off(void)
{
    put(RESTRICTION, "1\n");
    put("sys/kernel/unprivileged_userns_clone", "0\n");
    assert_cause("bwrap: No permissions to create new namespace", "unprivileged_userns_clone");
    put("sys/user/max_user_namespaces", "0\n");
    assert_cause("bwrap: Creating new namespace failed: nesting depth", "max_user_namespaces");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/userns/an-open-host-is-not-blamed", test_open_host, with_own_proc);
    g_test_add_data_func("/userns/names-apparmor-restriction", test_restriction, with_own_proc);
    g_test_add_data_func("/userns/names-a-confining-profile", test_profile, with_own_proc);
    g_test_add_data_func("/userns/names-a-switch-before-apparmor", test_switched_off,
                         with_own_proc);
    return g_test_run();
}
