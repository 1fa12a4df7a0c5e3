#include "common/remove.h"
#include "services/storage/backup/disk.h"
#include "services/storage/backup/tree.h"

#include <fcntl.h>
#include <sys/mman.h>

#define PASSPHRASE "seven grouse"

static char *scratch;
static Progress progress;

/* A new folder, which becomes the working one. */
static int enter(const char *name)
{
    g_autofree char *path = g_build_filename(scratch, g_test_get_path(), name, NULL);
    g_assert_no_errno(g_mkdir_with_parents(path, S_IRWXU));
    g_assert_no_errno(chdir(path));
    return open(".", O_RDONLY | O_CLOEXEC);
}

static int save(int root, const char *passphrase, TreeCounts *counts)
{
    int archive = memfd_create("archive", MFD_CLOEXEC);
    g_autoptr(GError) error = NULL;
    g_autoptr(Packer) packer = packer_new(archive, passphrase, &progress, NULL);
    if (tree_save(packer, root, counts, &error))
        packer_finish(packer, &error);
    g_assert_no_error(error);
    return archive;
}

/* With a root of -1 it only verifies. */
static bool load(int archive, int root, GError **error)
{
    lseek(archive, 0, SEEK_SET);
    g_autoptr(EnvelopeReader) envelope = envelope_reader_new(archive, error);
    if (!envelope || (envelope_is_locked(envelope) && !envelope_unlock(envelope, PASSPHRASE)))
        return false;
    g_autoptr(Unpacker) unpacker = unpacker_new(envelope, &progress, error);
    return unpacker && unpacker_next(unpacker, error) &&
           (root < 0 || tree_load(unpacker, root, error)) && unpacker_skip(unpacker, "", error);
}

static char *random_name(int number)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%d", number);
    for (int n = g_test_rand_int_range(0, 240); n > 0; n--)
        g_string_append_c(name, (char)g_test_rand_int_range(1, 256));
    return g_strdelimit(g_string_free(name, false), "/", '\\');
}

static void write_noise(const char *name, int length)
{
    g_autofree char *noise = g_malloc((size_t)length + 1);
    for (int i = 0; i < length; i++)
        noise[i] = (char)g_test_rand_int();
    g_assert_true(g_file_set_contents_full(name, noise, length, 0, S_IRUSR | S_IWUSR, NULL));
}

/* The names are long enough to need several lists of checksums, and paths longer than PATH_MAX. */
static void grow_tree(int depth)
{
    for (int i = 0; i < 100; i++) {
        g_autofree char *name = random_name(i);
        g_autofree char *target = random_name(i);
        if (i % 10 == 0)
            g_assert_no_errno(symlink(target, name));
        else
            write_noise(name, g_test_rand_int_range(0, 100));
        if (i == 2)
            g_assert_no_errno(link(name, target) | truncate(name, 1000000));
        if (i == 3)
            g_assert_no_errno(truncate(name, 0) | truncate(name, 5000));
        if (i == 1 && depth > 0) {
            g_assert_no_errno(unlink(name) | mkdir(name, S_IRWXU) | chdir(name));
            grow_tree(depth - 1);
            g_assert_no_errno(chdir(".."));
        }
        const struct timespec time = { g_test_rand_int_range(1, G_MAXINT32), i * 9999999L };
        utimensat(AT_FDCWD, name, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW);
    }
}

static char *list_tree(void)
{
    const char *argv[] = { "/bin/sh", "-c",
                           "find f/files -mindepth 1 ! -type d -printf '%d %f %m %s %n %T@ %l\\n'"
                           " -o -printf '%d %f %m %T@\\n' | LC_ALL=C sort",
                           NULL };
    char *listing = NULL;
    g_assert_true(
        g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &listing, NULL, NULL, NULL));
    return listing;
}

static void test_any_tree_comes_back(void)
{
    g_auto(Descriptor) files = enter("from/f/files");
    for (gsize length = 60; length < 110; length++) { /* around the limit of tar's old header */
        g_autofree char *name = g_strnfill(length, 's');
        write_noise(name, 1);
        g_assert_no_errno(truncate(name, 100000));
    }
    grow_tree(40);
    g_auto(Descriptor) from = enter("from");
    g_autofree char *before = list_tree();
    TreeCounts counts = { 0 };
    g_auto(Descriptor) archive = save(from, NULL, &counts);
    g_assert_cmpint(counts.files, ==, 50 + 41 * 101 - 40);

    g_autoptr(GError) error = NULL;
    g_auto(Descriptor) to = enter("to");
    load(archive, to, &error);
    g_assert_no_error(error);
    g_autofree char *after = list_tree();
    g_assert_cmpuint(strlen(before), >, 100000);
    g_assert_true(g_str_equal(before, after));
}

static void test_holes_and_hard_links_cost_nothing(void)
{
    const off_t size = 1L << 34;
    g_auto(Descriptor) files = enter("from/f/files");
    write_noise("0", 100000);
    g_auto(Descriptor) file = open("0", O_WRONLY | O_CLOEXEC);
    g_assert_cmpint(pwrite(file, "end", 4, size - 4), ==, 4);
    for (int i = 1; i < 100; i++) {
        g_autofree char *name = g_strdup_printf("%d", i);
        g_assert_no_errno(link("0", name));
    }
    g_auto(Descriptor) from = enter("from");
    progress.bytes = 0;
    g_auto(Descriptor) archive = save(from, NULL, &(TreeCounts){ 0 });
    g_assert_cmpint(progress.bytes, <, 5000000);

    g_auto(Descriptor) to = enter("to");
    g_assert_true(load(archive, to, NULL));
    g_auto(Descriptor) restored = open("f/files/7", O_RDONLY | O_CLOEXEC);
    struct stat status;
    char end[4] = "";
    g_assert_no_errno(fstat(restored, &status));
    g_assert_cmpint(pread(restored, end, 4, size - 4), ==, 4);
    g_assert_cmpstr(end, ==, "end");
    g_assert_true(status.st_size == size && status.st_nlink == 100 && status.st_blocks < 10000);
}

static void test_a_bottomless_tree_is_cut_off(void)
{
    g_auto(Descriptor) from = enter("from");
    for (int depth = 0; depth < 2 * TREE_MAX_DEPTH; depth++)
        g_assert_no_errno(mkdir("d", S_IRWXU) | chdir("d"));
    TreeCounts counts = { 0 };
    g_auto(Descriptor) archive = save(from, NULL, &counts);
    g_assert_cmpint(counts.left_out, ==, 1);
    g_auto(Descriptor) to = enter("to");
    g_assert_true(load(archive, to, NULL));
}

static void check_damage_is_noticed(const char *passphrase, int n_tries)
{
    g_auto(Descriptor) files = enter("f/files");
    write_noise("noise", 150000);
    g_auto(Descriptor) root = enter(".");
    g_auto(Descriptor) archive = save(root, passphrase, &(TreeCounts){ 0 });
    int length = (int)lseek(archive, 0, SEEK_END);
    g_autofree char *bytes = g_malloc0((size_t)length + 1);
    g_assert_cmpint(pread(archive, bytes, (size_t)length, 0), ==, length);
    g_assert_true(load(archive, -1, NULL));

    /* Most of what can go unnoticed is near one end. */
    for (int i = 0; i < n_tries; i++) {
        int near = g_test_rand_int_range(0, 300);
        int place = (int[]){ near, length - 1 - near, g_test_rand_int_range(0, length) }[i / 3 % 3];
        int flip = i % 3 == 0 ? 1 << g_test_rand_int_range(0, 8) : 0;
        g_auto(Descriptor) damaged = memfd_create("damaged", MFD_CLOEXEC);
        bytes[place] = (char)(bytes[place] ^ flip);
        g_assert_true(
            disk_write(damaged, bytes, (size_t)(int[]){ length, place, length + 1 }[i % 3]));
        bytes[place] = (char)(bytes[place] ^ flip);
        g_assert_false(load(damaged, -1, NULL));
    }
}

static void test_damage_is_noticed(void)
{
    check_damage_is_noticed(NULL, 300);
    check_damage_is_noticed(PASSPHRASE, 9);
}

static void test_nothing_lands_outside(void)
{
    static const char *const names[] = { "f/files/out/x", "f/files/../../../x",
                                         "../x",          "f/files/..",
                                         "f/home",        "g",
                                         "f/files//x",    "f/files/absent/x" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = g_strconcat(TREE_PREFIX, names[i], NULL);
        const Entry entries[] = {
            { TREE_PREFIX "f/", .mode = S_IFDIR | S_IRWXU },
            { TREE_PREFIX "f/files/", .mode = S_IFDIR | S_IRWXU },
            { TREE_PREFIX "f/files/out", S_IFLNK, .target = "../../.." },
            { name, S_IFLNK, .target = "." },
        };
        g_auto(Descriptor) archive = memfd_create("archive", MFD_CLOEXEC);
        g_autoptr(Packer) packer = packer_new(archive, NULL, &progress, NULL);
        for (size_t n = 0; n < G_N_ELEMENTS(entries); n++)
            g_assert_true(packer_begin(packer, &entries[n], NULL));
        g_assert_true(packer_finish(packer, NULL));

        g_autoptr(GError) error = NULL;
        g_auto(Descriptor) root = enter("root");
        load(archive, root, &error);
        g_assert_error(error, APP_ERROR, APP_ERROR_INVALID);
        g_assert_false(g_file_test("../x", G_FILE_TEST_IS_SYMLINK));
    }
}

/* The archive goes down a pipe, so the backup cannot pass the middle of the file until this reads.
 */
static void *rewrite_midway(void *data)
{
    const int *fds = data;
    char block[4096];
    for (int n_read = 0;; n_read++) {
        ssize_t length = disk_read(fds[0], block, sizeof block);
        if (length <= 0)
            return NULL;
        g_assert_true(disk_write(fds[1], block, (size_t)length));
        if (n_read == 0)
            g_assert_no_errno(truncate("f/files/draft", 5));
    }
}

static void test_a_changing_file_is_read_again(void)
{
    g_auto(Descriptor) files = enter("from/f/files");
    write_noise("draft", 3000000);
    g_auto(Descriptor) from = enter("from");
    g_auto(Descriptor) archive = memfd_create("archive", MFD_CLOEXEC);
    int ends[2];
    g_assert_no_errno(pipe2(ends, O_CLOEXEC));
    int fds[] = { ends[0], archive };
    GThread *reader = g_thread_new("reader", rewrite_midway, fds);

    TreeCounts counts = { 0 };
    g_autoptr(Packer) packer = packer_new(ends[1], NULL, &progress, NULL);
    g_assert_true(tree_save(packer, from, &counts, NULL) && packer_finish(packer, NULL));
    close(ends[1]);
    g_thread_join(reader);
    close(ends[0]);
    g_assert_cmpint(counts.unsettled, ==, 0);

    g_auto(Descriptor) to = enter("to");
    struct stat restored;
    g_assert_true(load(archive, to, NULL));
    g_assert_no_errno(stat("f/files/draft", &restored));
    g_assert_cmpint(restored.st_size, ==, 5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/archive/any-tree-comes-back", test_any_tree_comes_back);
    g_test_add_func("/archive/holes-and-hard-links-cost-nothing",
                    test_holes_and_hard_links_cost_nothing);
    g_test_add_func("/archive/a-bottomless-tree-is-cut-off", test_a_bottomless_tree_is_cut_off);
    g_test_add_func("/archive/damage-is-noticed", test_damage_is_noticed);
    g_test_add_func("/archive/nothing-lands-outside", test_nothing_lands_outside);
    g_test_add_func("/archive/a-changing-file-is-read-again", test_a_changing_file_is_read_again);

    scratch = g_dir_make_tmp("covey-archive-XXXXXX", NULL);
    int status = g_test_run();
    g_assert_true(remove_tree("/", scratch, NULL));
    g_free(scratch);
    return status;
}
