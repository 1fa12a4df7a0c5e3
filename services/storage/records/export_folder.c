#include "services/storage/records/export_folder.h"

#include "services/storage/pieces.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct archive TarReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TarReader, archive_read_free)

typedef struct {
    Zip *zip;
    const char *prefix;
    GString *left_out;
} Copy;

/* Caller frees. */
static char *path_in_zip(const Copy *copy, const char *path)
{
    return g_strconcat(copy->prefix, path + (*path == '.'), NULL);
}

static bool fail_to_read(TarReader *tar, GError **error)
{
    return fail(error, APP_ERROR_INTERNAL, "cannot read tar's output: %s",
                archive_error_string(tar));
}

static bool copy_entry(const Copy *copy, TarReader *tar, struct archive_entry *entry,
                       GError **error)
{
    const mode_t mode = archive_entry_mode(entry);
    g_autofree char *path = path_in_zip(copy, archive_entry_pathname(entry));
    if (S_ISLNK(mode))
        g_string_append_printf(copy->left_out, "%s: a link\n", path);
    if (!S_ISREG(mode))
        return true;
    if (!zip_begin(copy->zip, &(ZipFile){ path, archive_entry_mtime(entry), mode & S_IXUSR },
                   error))
        return false;

    char chunk[BUFSIZ];
    la_ssize_t length = 0;
    while ((length = archive_read_data(tar, chunk, sizeof chunk)) > 0)
        if (!zip_write(copy->zip, chunk, (size_t)length, error))
            return false;
    return length == 0 || fail_to_read(tar, error);
}

static bool copy_batch(const Copy *copy, const GString *batch, GError **error)
{
    g_autoptr(TarReader) tar = archive_read_new();
    archive_read_support_format_gnutar(tar);
    int status = archive_read_open_memory(tar, batch->str, batch->len);
    struct archive_entry *entry = NULL;
    while (status == ARCHIVE_OK && (status = archive_read_next_header(tar, &entry)) == ARCHIVE_OK)
        if (!copy_entry(copy, tar, entry, error))
            return false;
    return status == ARCHIVE_EOF || fail_to_read(tar, error);
}

static bool copy_part(const Copy *copy, const GString *part, GError **error)
{
    enum { OFFSET, MODE, TIME, PATH, N_FIELDS };
    g_auto(GStrv) head = g_strsplit(part->str, "/", N_FIELDS);
    const size_t head_bytes = strlen(part->str) + 1;
    if (g_strv_length(head) < N_FIELDS || head_bytes > part->len)
        return fail(error, APP_ERROR_UPSTREAM, "A file of %s came without its name.", copy->prefix);

    g_autofree char *path = path_in_zip(copy, head[PATH]);
    const ZipFile file = { path, g_ascii_strtoll(head[TIME], NULL, 10),
                           g_ascii_strtoull(head[MODE], NULL, 8) & S_IXUSR };
    return (!g_str_equal(head[OFFSET], "0") || zip_begin(copy->zip, &file, error)) &&
           zip_write(copy->zip, part->str + head_bytes, part->len - head_bytes, error);
}

static bool copy_piece(PieceKind kind, const GString *piece, void *copy, GError **error)
{
    return kind == PIECE_BATCH ? copy_batch(copy, piece, error) : copy_part(copy, piece, error);
}

bool export_folder(Zip *zip, const Folder *folder, const char *prefix, GString *left_out,
                   GError **error)
{
    g_autoptr(GString) unread = g_string_new(NULL);
    Pieces pieces = {
        .folder = *folder,
        .copies_hard_links = true,
        .take = copy_piece,
        .data = &(Copy){ zip, prefix, left_out },
        .unread = unread,
    };
    if (!pieces_read(&pieces, error))
        return false;
    if (unread->len > 0)
        g_string_append_printf(left_out, "%s: %s", prefix, unread->str);
    return true;
}
