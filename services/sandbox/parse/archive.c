#include "services/sandbox/parse/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>
#include <zlib.h>

enum { BLOCK_BYTES = 64 * 1024, MAX_ENTRIES = 4 * BUNDLE_MAX_FILES };
enum { MAX_TAR_BYTES = 4 * BUNDLE_MAX_BYTES }; /* with room for every entry's headers */
enum { GZIP_ONLY = MAX_WBITS + 16 };

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

typedef struct {
    Archive *archive;
    Bundle *bundle;
    size_t n_read; /* with the clutter, which the bundle does not count */
} Reading;

static bool explain(Archive *archive, GError **error)
{
    return fail(error, APP_ERROR_INVALID, "It is damaged, or is no zip or tar (%s).",
                archive_error_string(archive) ?: "it cannot be read");
}

static void *refuse_size(GError **error)
{
    return fail_null(error, APP_ERROR_TOO_LARGE, "It unpacks to more than %d MiB.", BUNDLE_MAX_MIB);
}

/* The size in the header is only a claim, so the limit is also held to as the bytes come. */
static GBytes *read_content(Reading *reading, size_t claimed, GError **error)
{
    if (claimed > BUNDLE_MAX_BYTES - reading->n_read)
        return refuse_size(error);
    g_autoptr(GString) content = g_string_new(NULL);
    char block[BLOCK_BYTES];
    la_ssize_t length = 0;
    while ((length = archive_read_data(reading->archive, block, sizeof block)) > 0) {
        if (reading->n_read + content->len + (size_t)length > BUNDLE_MAX_BYTES)
            return refuse_size(error);
        g_string_append_len(content, block, length);
    }
    if (length < 0) {
        explain(reading->archive, error);
        return NULL;
    }
    while (content->len < claimed) /* libarchive leaves out a hole at a sparse file's end */
        g_string_append_c(content, '\0');
    reading->n_read += content->len;
    return g_string_free_to_bytes(g_steal_pointer(&content));
}

static bool read_entry(Reading *reading, struct archive_entry *entry, GError **error)
{
    g_autofree char *path = bundle_clean_path(archive_entry_pathname(entry) ?: "", error);
    if (!path)
        return false;
    if (archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry))
        return fail(error, APP_ERROR_INVALID, "`%s` is a link. Put a copy in its place.", path);
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return true;
    if (archive_entry_filetype(entry) != AE_IFREG)
        return fail(error, APP_ERROR_INVALID, "`%s` is neither a file nor a folder.", path);

    g_autoptr(GBytes) content = read_content(reading, (size_t)archive_entry_size(entry), error);
    bool executable = (archive_entry_perm(entry) & S_IXUSR) != 0;
    return content && bundle_add(reading->bundle, path, content, executable, error);
}

static bool open_archive(Archive *archive, GBytes *bytes)
{
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    return archive_read_open_memory(archive, g_bytes_get_data(bytes, NULL) ?: "",
                                    g_bytes_get_size(bytes)) == ARCHIVE_OK;
}

static bool read_entries(Reading *reading, GError **error)
{
    for (int n = 0; n < MAX_ENTRIES; n++) {
        struct archive_entry *entry = NULL;
        int status = archive_read_next_header(reading->archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return explain(reading->archive, error);
        if (!read_entry(reading, entry, error))
            return false;
    }
    return fail(error, APP_ERROR_TOO_LARGE, "It has more than %d entries.", MAX_ENTRIES);
}

static bool is_at_gzip(const z_stream *stream)
{
    return stream->avail_in >= 2 && memcmp(stream->next_in, "\x1f\x8b", 2) == 0;
}

/* libarchive 3.6 skips gzip's checksum, and tar has none for its files. Several gzips may follow
 * one another, and padding may follow those. */
static bool check_gzip(GBytes *archive, GError **error)
{
    z_stream stream = { .next_in = (Bytef *)g_bytes_get_data(archive, NULL),
                        .avail_in = (uInt)g_bytes_get_size(archive) };
    if (!is_at_gzip(&stream))
        return true;

    size_t n_unpacked = 0;
    int status = inflateInit2(&stream, GZIP_ONLY);
    while (status == Z_OK && n_unpacked <= MAX_TAR_BYTES) {
        Bytef block[BLOCK_BYTES];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = inflate(&stream, Z_NO_FLUSH);
        n_unpacked += sizeof block - stream.avail_out;
        if (status == Z_STREAM_END && is_at_gzip(&stream))
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (status == Z_OK)
        return refuse_size(error) != NULL;
    return status == Z_STREAM_END ||
           fail(error, APP_ERROR_INVALID, "It is damaged: it does not match its checksum.");
}

Bundle *archive_to_bundle(GBytes *archive, GError **error)
{
    g_autoptr(Archive) reader = archive_read_new();
    g_autoptr(Bundle) bundle = bundle_new();
    Reading reading = { reader, bundle, .n_read = 0 };
    bool read = (open_archive(reader, archive) || explain(reader, error)) &&
                read_entries(&reading, error) && check_gzip(archive, error) &&
                bundle_finish(bundle, error);
    return read ? g_steal_pointer(&bundle) : NULL;
}

int archive_main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(STDIN_FILENO, false, &error);
    g_autoptr(GBytes) archive = input ? g_mapped_file_get_bytes(input) : NULL;
    g_autoptr(Bundle) bundle = archive ? archive_to_bundle(archive, &error) : NULL;
    if (!bundle) {
        fputs(error->message, stderr);
        return EXIT_FAILURE;
    }
    g_autoptr(GBytes) packed = bundle_pack(bundle);
    return fwrite(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), 1, stdout) != 1;
}
