/* Each test works in `project`, beside `project-two`, which holds a file that it must not reach. */
#include "services/sandbox/inside/files_disk.h"

#include <ftw.h>
#include <stdio.h>

static char *scratch;

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static void enter_project(void)
{
    g_autofree char *project = g_build_filename(scratch, g_test_get_path(), "project", NULL);
    g_assert_no_errno(g_mkdir_with_parents(project, 0700));
    g_assert_no_errno(chdir(project));
    g_assert_no_errno(mkdir("../project-two", 0700));
    g_assert_no_errno(mkdir("src", 0700));
    g_assert_true(g_file_set_contents("../project-two/note", "theirs", -1, NULL));
    g_assert_true(g_file_set_contents("src/note", "ours", -1, NULL));
    g_assert_no_errno(symlink("../project-two", "out"));
}

static void check_resolved(const char *path, const char *expected)
{
    g_autofree char *resolved = disk_resolve(path, NULL);
    g_assert_cmpstr(resolved, ==, expected);
}

static void test_paths_resolve_only_inside(void)
{
    enter_project();
    g_autofree char *absolute = g_canonicalize_filename("src/note", NULL);
    g_assert_no_errno(symlink(absolute, "link"));

    check_resolved("", ".");
    check_resolved("src/..", ".");
    check_resolved("./src//note", "src/note");
    check_resolved(absolute, "src/note");
    check_resolved("link", "src/note");
    check_resolved("new/deep/../file", "new/file");
    static const char *const outside[] = { "..",
                                           "/",
                                           "/missing",
                                           "../project-two/note",
                                           "out/note",
                                           "out/new/file",
                                           "new/../../file",
                                           "~/file" };
    for (size_t i = 0; i < G_N_ELEMENTS(outside); i++)
        check_resolved(outside[i], NULL);
}

/* These are the paths that a link put in place after disk_resolve() would leave. */
static void test_late_links_lead_nowhere(void)
{
    enter_project();
    g_autoptr(GString) content = g_string_new("changed");
    g_assert_null(disk_load("out/note", NULL));
    g_assert_null(disk_load("../project-two/note", NULL));
    g_assert_false(disk_save("out/note", content, (Saving){ 0 }, NULL));
    g_assert_false(disk_save("out/new/note", content, (Saving){ 0 }, NULL));
    g_assert_false(g_file_test("../project-two/new", G_FILE_TEST_EXISTS));

    g_assert_no_errno(symlink("../project-two/note", "link"));
    g_assert_null(disk_load("link", NULL));
    g_assert_true(disk_save("link", content, (Saving){ 0 }, NULL));
    g_autofree char *theirs = NULL;
    g_assert_true(g_file_get_contents("../project-two/note", &theirs, NULL, NULL));
    g_assert_cmpstr(theirs, ==, "theirs");
}

static void test_saving_replaces_at_once_and_keeps_the_mode(void)
{
    enter_project();
    g_assert_no_errno(chmod("src/note", 0750));
    struct stat status = { 0 };
    g_auto(Descriptor) reader = disk_open("src/note", &status, NULL);
    g_autoptr(GString) content = g_string_new("new");
    g_assert_true(disk_save("src/note", content, (Saving){ 0 }, NULL));

    g_autoptr(GString) seen = g_string_new(NULL);
    g_assert_true(descriptor_read(reader, seen, 100));
    g_assert_cmpstr(seen->str, ==, "ours");
    g_assert_no_errno(stat("src/note", &status));
    g_assert_cmpuint(status.st_mode & ALLPERMS, ==, 0750);

    g_assert_false(disk_save("src", content, (Saving){ 0 }, NULL));

    g_autoptr(GString) stale = g_string_new("what an edit had read");
    g_assert_false(disk_save("src/note", stale, (Saving){ .basis = stale }, NULL));
    g_assert_true(disk_save("src/note", content, (Saving){ .basis = content }, NULL));
    g_auto(Descriptor) top = disk_open(".", &status, NULL);
    g_autoptr(GPtrArray) names = disk_names(top, ".", NULL);
    g_assert_cmpuint(names->len, ==, 2); /* no draft is left beside out and src */
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = g_dir_make_tmp("covey-XXXXXX", NULL);
    g_test_add_func("/file-disk/paths-resolve-only-inside", test_paths_resolve_only_inside);
    g_test_add_func("/file-disk/late-links-lead-nowhere", test_late_links_lead_nowhere);
    g_test_add_func("/file-disk/saving-replaces-at-once-and-keeps-the-mode",
                    test_saving_replaces_at_once_and_keeps_the_mode);
    int status = g_test_run();
    g_assert_no_errno(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    return status;
}
