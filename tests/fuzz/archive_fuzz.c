/* Any bytes are read as an archive without harm. And an archive that is sound, but for entries
 * named by the input's lines, writes nothing outside the folder that it is unpacked into. */
#include "services/storage/backup/disk.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

/* Unpacks into a/b/root, so that whatever climbs out has somewhere to land. */
static void unpack(int archive, const char *scratch)
{
    g_autofree char *path = g_build_filename(scratch, "a", "b", "root", NULL);
    g_assert_no_errno(g_mkdir_with_parents(path, S_IRWXU));
    g_auto(Descriptor) root = open(path, O_RDONLY | O_CLOEXEC);

    Progress progress = { 0 };
    g_assert_no_errno((int)lseek(archive, 0, SEEK_SET));
    g_autoptr(EnvelopeReader) envelope = envelope_reader_new(archive, NULL);
    g_autoptr(Unpacker) unpacker = unpacker_new(envelope, &progress, NULL);
    if (unpacker_next(unpacker, NULL))
        tree_load(unpacker, root, NULL);

    g_assert_no_errno(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS));
    for (int level = 0; level < 3; level++) {
        *strrchr(path, '/') = '\0';
        g_assert_no_errno(rmdir(path));
    }
}

/* A line that ends in a slash is a folder, and one in > a link. Links stay in the scratch
 * folder, and names that would climb out of it are left out, in case the guard ever fails. */
static void pack_lines(int archive, const char *text, const char *scratch)
{
    Progress progress = { 0 };
    g_autoptr(Packer) packer = packer_new(archive, NULL, &progress, NULL);
    const Entry top[] = { { TREE_PREFIX "f/", .mode = S_IFDIR | S_IRWXU },
                          { TREE_PREFIX "f/files/", .mode = S_IFDIR | S_IRWXU } };
    g_assert_true(packer_begin(packer, &top[0], NULL) && packer_begin(packer, &top[1], NULL));

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) climbs = g_strsplit(*line, "..", -1);
        g_autofree char *name = g_strconcat(top[1].name, *line, NULL);
        Entry entry = { name, .mode = (g_str_has_suffix(name, "/") ? S_IFDIR : S_IFREG) | S_IRWXU };
        if (g_str_has_suffix(name, ">")) {
            name[strlen(name) - 1] = '\0';
            entry = (Entry){ name, S_IFLNK | S_IRWXU, .target = scratch };
        }
        if (g_strv_length(climbs) <= (strchr(text, '>') ? 1 : 5))
            g_assert_true(packer_begin(packer, &entry, NULL));
    }
    g_assert_true(packer_finish(packer, NULL));
}

static void verify(int archive)
{
    Progress progress = { 0 };
    g_assert_no_errno((int)lseek(archive, 0, SEEK_SET));
    g_autoptr(GError) error = NULL;
    g_autoptr(EnvelopeReader) envelope = envelope_reader_new(archive, &error);
    if (envelope && envelope_is_locked(envelope))
        return;
    g_autoptr(Unpacker) unpacker = envelope ? unpacker_new(envelope, &progress, &error) : NULL;
    json_auto_t *manifest = unpacker ? manifest_read(unpacker, &error) : NULL;
    json_auto_t *summary = manifest ? manifest_read_summary(unpacker, &error) : NULL;
    g_assert_true(!summary != !error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_auto(Descriptor) archive = memfd_create("archive", MFD_CLOEXEC);
    if (length > 0 && bytes[0] == '\n') {
        g_autofree char *text = g_strndup((const char *)bytes + 1, MIN(length - 1, 1000));
        g_autofree char *scratch = g_dir_make_tmp("covey-fuzz-XXXXXX", NULL);
        pack_lines(archive, text, scratch);
        unpack(archive, scratch);
        return 0;
    }
    /* In a sound envelope, since no mutation would get past its checksum. */
    EnvelopeWriter *envelope = envelope_writer_new(archive, NULL, NULL);
    g_assert_true(envelope_write(envelope, bytes, length, NULL) && envelope_finish(envelope, NULL));
    envelope_writer_free(envelope);
    verify(archive);
    return 0;
}
