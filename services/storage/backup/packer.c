#include "services/storage/backup/packer.h"

#include "services/storage/backup/checksums.h"
#include "services/storage/backup/envelope.h"

#include <archive.h>
#include <archive_entry.h>

enum { OLD_NAME_BYTES = 100 };

struct Packer {
    struct archive *tar;
    EnvelopeWriter *envelope;
    Progress *progress;
    GError *failure; /* the envelope's, which libarchive cannot carry */
    char *file;      /* the one being written, whose checksum is yet to be listed */
    bool has_holes;
    Digest *digest;
    GString *checksums;
    int n_lists;
};

static la_ssize_t pass_on(struct archive *tar G_GNUC_UNUSED, void *data, const void *bytes,
                          size_t length)
{
    Packer *packer = data;
    bool passed = packer->envelope && !packer->failure &&
                  envelope_write(packer->envelope, bytes, length, &packer->failure);
    return passed ? (la_ssize_t)length : -1;
}

static bool explain(Packer *packer, GError **error)
{
    if (packer->failure)
        return fail(error, packer->failure->code, "%s", packer->failure->message);
    return fail(error, APP_ERROR_INTERNAL, "Cannot make the archive: %s.",
                archive_error_string(packer->tar) ?: "no cause was given");
}

Packer *packer_new(int fd, const char *passphrase, Progress *progress, GError **error)
{
    g_autoptr(Packer) packer = g_new(Packer, 1);
    *packer = (Packer){
        .tar = archive_write_new(),
        .envelope = envelope_writer_new(fd, passphrase, error),
        .progress = progress,
        .digest = digest_new(),
        .checksums = g_string_new(NULL),
    };
    if (!packer->envelope)
        return NULL;

    /* A name need not be text in any encoding, and the envelope does its own buffering. */
    if (archive_write_set_format_pax(packer->tar) != ARCHIVE_OK ||
        archive_write_add_filter_zstd(packer->tar) != ARCHIVE_OK ||
        archive_write_set_options(packer->tar, "hdrcharset=BINARY,xattrheader=SCHILY") !=
            ARCHIVE_OK ||
        archive_write_set_bytes_per_block(packer->tar, 0) != ARCHIVE_OK ||
        archive_write_open(packer->tar, packer, NULL, pass_on, NULL) != ARCHIVE_OK) {
        explain(packer, error);
        return NULL;
    }
    return g_steal_pointer(&packer);
}

/* libarchive 3.6 garbles a sparse file's name unless it fits the old header, so that gets a
 * stand-in. */
static void set_name(struct archive_entry *header, const char *name)
{
    if (archive_entry_sparse_count(header) == 0 ||
        (strlen(name) < OLD_NAME_BYTES && g_str_is_ascii(name))) {
        archive_entry_copy_pathname(header, name);
        return;
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    g_autofree char *stand_in = g_strconcat("sparse/", hash, NULL);
    archive_entry_copy_pathname(header, stand_in);
    archive_entry_xattr_add_entry(header, ENTRY_NAME, name, strlen(name));
}

static bool write_header(Packer *packer, const Entry *entry, const GArray *extents, GError **error)
{
    struct archive_entry *header = archive_entry_new();

    archive_entry_set_mode(header, entry->mode);
    archive_entry_set_mtime(header, entry->modified.tv_sec, entry->modified.tv_nsec);
    archive_entry_set_size(header, entry->size);
    if (entry->target)
        archive_entry_copy_symlink(header, entry->target);
    if (entry->twin)
        archive_entry_copy_hardlink(header, entry->twin);
    if (entry->has_twins)
        archive_entry_xattr_add_entry(header, ENTRY_TWINS, "1", 1);
    for (guint i = 0; extents && i < extents->len; i++) {
        const Extent *extent = &g_array_index(extents, Extent, i);
        archive_entry_sparse_add_entry(header, extent->start, extent->end - extent->start);
    }
    set_name(header, entry->name);
    int status = archive_write_header(packer->tar, header);
    archive_entry_free(header);
    return status == ARCHIVE_OK || explain(packer, error);
}

static bool write_content(Packer *packer, const void *bytes, size_t length, GError **error)
{
    return archive_write_data(packer->tar, bytes, length) == (la_ssize_t)length ||
           explain(packer, error);
}

static Entry own_entry(const char *name, size_t length)
{
    return (Entry){ name, S_IFREG | S_IRUSR | S_IWUSR, { time(NULL), 0 }, .size = (int64_t)length };
}

/* Lists the last file's checksum, and writes the list out if it has reached this length. */
static bool end_file(Packer *packer, size_t list_bytes, GError **error)
{
    GString *list = packer->checksums;
    g_autofree char *file = g_steal_pointer(&packer->file);
    if (file)
        checksums_add(list, packer->digest, file, packer->has_holes);
    packer->has_holes = false;
    if (list->len < list_bytes)
        return true;

    g_autofree char *name = g_strdup_printf(CHECKSUMS_PREFIX "%06d", ++packer->n_lists);
    Entry entry = own_entry(name, list->len);
    bool written = write_header(packer, &entry, NULL, error) &&
                   write_content(packer, list->str, list->len, error);
    g_string_truncate(list, 0);
    return written;
}

bool packer_begin_sparse(Packer *packer, const Entry *entry, const GArray *extents, GError **error)
{
    if (!end_file(packer, CHECKSUMS_LIST_BYTES, error))
        return false;
    if (S_ISREG(entry->mode) && !entry->twin)
        packer->file = g_strdup(entry->name);
    return write_header(packer, entry, extents, error) && progress_add(packer->progress, 0, error);
}

bool packer_begin(Packer *packer, const Entry *entry, GError **error)
{
    return packer_begin_sparse(packer, entry, NULL, error);
}

/* libarchive wants to be offered a hole's bytes, but only counts them. */
bool packer_skip(Packer *packer, int64_t length, GError **error)
{
    static char zeros[1 << 20];
    packer->has_holes |= length > 0;
    for (; length > 0; length -= (int64_t)sizeof zeros)
        if (!write_content(packer, zeros, MIN((size_t)length, sizeof zeros), error))
            return false;
    return true;
}

bool packer_write(Packer *packer, const void *bytes, size_t length, GError **error)
{
    EVP_DigestUpdate(packer->digest, bytes, length);
    return write_content(packer, bytes, length, error) &&
           progress_add(packer->progress, length, error);
}

bool packer_add(Packer *packer, const char *name, const void *bytes, size_t length, GError **error)
{
    Entry entry = own_entry(name, length);
    return packer_begin(packer, &entry, error) && packer_write(packer, bytes, length, error);
}

bool packer_finish(Packer *packer, GError **error)
{
    return end_file(packer, 1, error) &&
           (archive_write_close(packer->tar) == ARCHIVE_OK || explain(packer, error)) &&
           envelope_finish(packer->envelope, error);
}

void packer_free(Packer *packer)
{
    /* First, so that what libarchive writes to round off an unfinished archive goes nowhere. */
    g_clear_pointer(&packer->envelope, envelope_writer_free);
    archive_write_free(packer->tar);
    EVP_MD_CTX_free(packer->digest);
    g_string_free(packer->checksums, true);
    g_clear_error(&packer->failure);
    g_free(packer->file);
    g_free(packer);
}
