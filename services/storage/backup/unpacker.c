#include "services/storage/backup/unpacker.h"

#include "services/storage/backup/checksums.h"

#include <archive.h>
#include <archive_entry.h>

enum { MAX_OWN_FILE_BYTES = 4 * CHECKSUMS_LIST_BYTES };

struct Unpacker {
    struct archive *tar;
    EnvelopeReader *envelope;
    Progress *progress;
    GError *failure; /* the envelope's, which libarchive cannot carry */
    Entry entry;     /* without a name before the first and after the last */
    char *true_name;
    Digest *digest;
    GString *checksums;
    la_int64_t offset;
    int64_t n_read; /* of the entry's content */
};

static la_ssize_t fetch(struct archive *tar G_GNUC_UNUSED, void *data, const void **bytes)
{
    Unpacker *unpacker = data;
    return unpacker->failure ? -1 : envelope_read(unpacker->envelope, bytes, &unpacker->failure);
}

static bool damaged(GError **error, const char *how)
{
    return fail(error, APP_ERROR_MALFORMED, DAMAGED ": %s.", how);
}

static bool explain(Unpacker *unpacker, GError **error)
{
    if (unpacker->failure)
        return fail(error, unpacker->failure->code, "%s", unpacker->failure->message);
    return fail(error, APP_ERROR_MALFORMED, DAMAGED ", or is no backup of Covey's (%s).",
                archive_error_string(unpacker->tar) ?: "it cannot be unpacked");
}

Unpacker *unpacker_new(EnvelopeReader *envelope, Progress *progress, GError **error)
{
    g_autoptr(Unpacker) unpacker = g_new0(Unpacker, 1);
    unpacker->tar = archive_read_new();
    unpacker->envelope = envelope;
    unpacker->progress = progress;
    unpacker->digest = digest_new();
    unpacker->checksums = g_string_new(NULL);

    if (archive_read_support_format_tar(unpacker->tar) != ARCHIVE_OK ||
        archive_read_support_filter_zstd(unpacker->tar) != ARCHIVE_OK ||
        archive_read_open(unpacker->tar, unpacker, NULL, fetch, NULL) != ARCHIVE_OK) {
        explain(unpacker, error);
        return NULL;
    }
    return g_steal_pointer(&unpacker);
}

const Entry *unpacker_entry(const Unpacker *unpacker, const char *prefix)
{
    const Entry *entry = &unpacker->entry;
    return entry->name && g_str_has_prefix(entry->name, prefix) ? entry : NULL;
}

ssize_t unpacker_read(Unpacker *unpacker, const void **bytes, GError **error)
{
    size_t length = 0;
    int status = ARCHIVE_OK;
    while (status == ARCHIVE_OK && length == 0)
        status = archive_read_data_block(unpacker->tar, bytes, &length, &unpacker->offset);
    if (status == ARCHIVE_EOF)
        return 0;
    if (status != ARCHIVE_OK) {
        explain(unpacker, error);
        return -1;
    }
    unpacker->n_read += (int64_t)length;
    EVP_DigestUpdate(unpacker->digest, *bytes, length);
    return progress_add(unpacker->progress, length, error) ? (ssize_t)length : -1;
}

int64_t unpacker_offset(const Unpacker *unpacker)
{
    return unpacker->offset;
}

/* text may be NULL. */
static bool read_rest(Unpacker *unpacker, GString *text, GError **error)
{
    if (text && unpacker->entry.size > MAX_OWN_FILE_BYTES)
        return damaged(error, "one of its own records is too large");

    const void *bytes = NULL;
    ssize_t length = 0;
    while ((length = unpacker_read(unpacker, &bytes, error)) > 0)
        if (text)
            g_string_append_len(text, bytes, length);
    return length == 0;
}

static bool compare_checksums(Unpacker *unpacker, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    if (!read_rest(unpacker, list, error))
        return false;
    if (!g_string_equal(list, unpacker->checksums))
        return damaged(error, "a file in it does not match its checksum");
    EVP_DigestInit_ex2(unpacker->digest, NULL, NULL);
    g_string_truncate(unpacker->checksums, 0);
    return true;
}

static bool check_end(Unpacker *unpacker, GError **error)
{
    const void *bytes = NULL;
    while (fetch(NULL, unpacker, &bytes) > 0)
        continue;
    if (unpacker->failure)
        return explain(unpacker, error);
    return unpacker->checksums->len == 0 || damaged(error, "its last checksums are missing");
}

static void read_attributes(Unpacker *unpacker, struct archive_entry *header, Entry *entry)
{
    const char *name = NULL;
    const void *value = NULL;
    size_t length = 0;
    archive_entry_xattr_reset(header);
    while (archive_entry_xattr_next(header, &name, &value, &length) == ARCHIVE_OK) {
        entry->has_twins |= g_str_equal(name, ENTRY_TWINS);
        if (g_str_equal(name, ENTRY_NAME)) {
            g_free(unpacker->true_name);
            entry->name = unpacker->true_name = g_strndup(value, length);
        }
    }
}

static bool read_header(Unpacker *unpacker, GError **error)
{
    unpacker->entry = (Entry){ 0 };
    unpacker->n_read = 0;
    struct archive_entry *header = NULL;
    int status = archive_read_next_header(unpacker->tar, &header);
    if (status == ARCHIVE_EOF)
        return check_end(unpacker, error);
    if (status != ARCHIVE_OK)
        return explain(unpacker, error);

    Entry entry = {
        .name = archive_entry_pathname(header),
        .mode = archive_entry_mode(header),
        .modified = { archive_entry_mtime(header), archive_entry_mtime_nsec(header) },
        .size = archive_entry_size(header),
        .target = archive_entry_symlink(header),
        .twin = archive_entry_hardlink(header),

    };
    read_attributes(unpacker, header, &entry);
    bool is_known = entry.twin || S_ISREG(entry.mode) || S_ISDIR(entry.mode) ||
                    (S_ISLNK(entry.mode) && entry.target);
    if (!entry.name || !is_known)
        return damaged(error, "it holds a kind of entry that Covey never writes");
    unpacker->entry = entry;
    return true;
}

bool unpacker_next(Unpacker *unpacker, GError **error)
{
    if (S_ISREG(unpacker->entry.mode) && !unpacker->entry.twin) {
        if (unpacker->checksums->len >= CHECKSUMS_LIST_BYTES)
            return damaged(error, "some checksums are missing");
        if (!read_rest(unpacker, NULL, error))
            return false;
        checksums_add(unpacker->checksums, unpacker->digest, unpacker->entry.name,
                      unpacker->n_read < unpacker->entry.size);
    }
    while (read_header(unpacker, error)) {
        if (!unpacker_entry(unpacker, CHECKSUMS_PREFIX))
            return true;
        if (!compare_checksums(unpacker, error))
            return false;
    }
    return false;
}

json_t *unpacker_take_json(Unpacker *unpacker, const char *name, GError **error)
{
    if (g_strcmp0(unpacker->entry.name, name) != 0)
        return fail_null(error, APP_ERROR_MALFORMED,
                         DAMAGED ", or is no backup of Covey's (%s is missing).", name);

    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_rest(unpacker, text, error) || !unpacker_next(unpacker, error))
        return NULL;
    json_auto_t *object = json_loadb(text->str, text->len, 0, NULL);
    if (!json_is_object(object))
        return fail_null(error, APP_ERROR_MALFORMED, DAMAGED ": %s cannot be read.", name);
    return g_steal_pointer(&object);
}

bool unpacker_skip(Unpacker *unpacker, const char *prefix, GError **error)
{
    while (unpacker_entry(unpacker, prefix))
        if (!unpacker_next(unpacker, error))
            return false;
    return true;
}

void unpacker_free(Unpacker *unpacker)
{
    archive_read_free(unpacker->tar);
    EVP_MD_CTX_free(unpacker->digest);
    g_string_free(unpacker->checksums, true);
    g_clear_error(&unpacker->failure);
    g_free(unpacker->true_name);
    g_free(unpacker);
}
