/* A skill's tar.gz is held to gzip's checksum. */
#include "services/sandbox/parse/archive.h"

#include <archive.h>
#include <archive_entry.h>

enum { ROOM = 64 * 1024, TAR_BLOCK = 512 };

#define CONTENT "rm -r ./scratch"

typedef struct archive Writer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, archive_write_free)

/* Its gzip does not compress, so that a changed byte still unpacks. */
static GByteArray *write_one(int format, int filter, const void *bytes, size_t length)
{
    guint8 buffer[ROOM];
    size_t used = 0;
    g_autoptr(Writer) writer = archive_write_new();
    archive_write_set_format(writer, format);
    archive_write_add_filter(writer, filter);
    archive_write_set_filter_option(writer, NULL, "compression-level", "0");
    archive_write_open_memory(writer, buffer, sizeof buffer, &used);

    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, "clean.sh");
    archive_entry_set_mode(entry, AE_IFREG | S_IRWXU);
    archive_entry_set_size(entry, (la_int64_t)length);
    archive_write_header(writer, entry);
    archive_entry_free(entry);
    archive_write_data(writer, bytes, length);
    g_assert_cmpint(archive_write_close(writer), ==, ARCHIVE_OK);
    return g_byte_array_append(g_byte_array_new(), buffer, (guint)used);
}

static GByteArray *tar_with(int filter)
{
    return write_one(ARCHIVE_FORMAT_TAR_USTAR, filter, CONTENT, strlen(CONTENT));
}

static void append_gzip(GByteArray *out, const guint8 *bytes, size_t length)
{
    g_autoptr(GByteArray) gzip = write_one(ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, bytes, length);
    g_byte_array_append(out, gzip->data, gzip->len);
}

static void assert_read_until_changed(GByteArray *archive)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(archive->data, archive->len);
    g_autoptr(Bundle) whole = archive_to_bundle(bytes, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(whole->files->len, ==, 1);

    *(char *)memmem(archive->data, archive->len, "./scratch", strlen("./scratch")) = '~';
    g_autoptr(Bundle) changed = archive_to_bundle(bytes, &error);
    g_assert_null(changed);
    g_assert_nonnull(strstr(error->message, "checksum"));
}

static void test_padded(void)
{
    g_autoptr(GByteArray) archive = tar_with(ARCHIVE_FILTER_GZIP);
    g_byte_array_append(archive, (guint8[TAR_BLOCK]){ 0 }, TAR_BLOCK);
    assert_read_until_changed(archive);
}

static void test_several(void)
{
    g_autoptr(GByteArray) tar = tar_with(ARCHIVE_FILTER_NONE);
    g_autoptr(GByteArray) archive = g_byte_array_new();
    append_gzip(archive, tar->data, TAR_BLOCK);
    append_gzip(archive, tar->data + TAR_BLOCK, tar->len - TAR_BLOCK);
    assert_read_until_changed(archive);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gzip/padded", test_padded);
    g_test_add_func("/gzip/several", test_several);
    return g_test_run();
}
