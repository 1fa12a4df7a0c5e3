#include "services/storage/records/zip.h"

#include "common/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <limits.h>
#include <locale.h>

enum { BLOCK_BYTES = 64 * 1024 };

struct Zip {
    Download *download;
    struct archive *archive;
    GError *cause; /* of the download's failure, which libarchive cannot carry */
    locale_t utf8;
    locale_t usual;
};

static la_ssize_t write_block(struct archive *archive G_GNUC_UNUSED, void *data, const void *bytes,
                              size_t length)
{
    Zip *zip = data;
    bool written = !zip->cause && download_write(zip->download, bytes, length, &zip->cause);
    return written ? (la_ssize_t)length : -1;
}

static bool check(Zip *zip, la_ssize_t result, GError **error)
{
    if (zip->cause) {
        g_propagate_error(error, g_error_copy(zip->cause));
        return false;
    }
    return result >= ARCHIVE_OK ||
           fail(error, APP_ERROR_INTERNAL, "libarchive: %s", archive_error_string(zip->archive));
}

Zip *zip_new(Download *download, GError **error)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8)
        return fail_null(error, APP_ERROR_INTERNAL, "there is no C.UTF-8 locale");

    g_autoptr(Zip) zip = g_new(Zip, 1);
    *zip = (Zip){ download, archive_write_new(), NULL, utf8, uselocale(utf8) };
    struct archive *out = zip->archive;
    bool opened = check(zip, archive_write_set_format_zip(out), error) &&
                  check(zip, archive_write_set_options(out, "compression-level=1"), error) &&
                  check(zip, archive_write_set_bytes_per_block(out, BLOCK_BYTES), error) &&
                  check(zip, archive_write_set_bytes_in_last_block(out, 1), error) &&
                  check(zip, archive_write_open(out, zip, NULL, write_block, NULL), error);
    return opened ? g_steal_pointer(&zip) : NULL;
}

void zip_free(Zip *zip)
{
    archive_write_free(zip->archive);
    uselocale(zip->usual);
    freelocale(zip->utf8);
    g_clear_error(&zip->cause);
    g_free(zip);
}

bool zip_begin(Zip *zip, const ZipFile *file, GError **error)
{
    /* On Windows, a backslash could lead out of the folder. */
    g_autofree char *path =
        g_strdelimit(text_from_bytes(file->path, strlen(file->path)), "\\", '_');
    /* A backend can report any name and time. libarchive 3.6 checks neither against ZIP's fields:
     * it overruns its buffer for the one, and crashes on a year that no int holds. */
    if (strlen(path) > UINT16_MAX)
        return fail(error, APP_ERROR_TOO_LARGE, "A file's path is too long for a ZIP archive.");
    const time_t modified_at = file->modified_at ?: time(NULL);

    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | (file->executable ? 0755 : 0644));
    archive_entry_set_mtime(entry, CLAMP(modified_at, 0, UINT32_MAX), 0);
    int result = archive_write_header(zip->archive, entry);
    archive_entry_free(entry);
    return check(zip, result, error);
}

bool zip_write(Zip *zip, const void *bytes, size_t length, GError **error)
{
    return check(zip, archive_write_data(zip->archive, bytes, length), error);
}

bool zip_add(Zip *zip, const char *path, const void *bytes, size_t length, GError **error)
{
    return zip_begin(zip, &(ZipFile){ .path = path }, error) &&
           zip_write(zip, bytes, length, error);
}

bool zip_finish(Zip *zip, GError **error)
{
    return check(zip, archive_write_close(zip->archive), error);
}

char *zip_step(const char *name)
{
    char *step = g_strdelimit(g_strndup(name, text_fit(name, NAME_MAX)), "/", '_');
    bool is_only_dots = strspn(step, ".") == strlen(step);
    return is_only_dots ? g_strdelimit(step, ".", '_') : step;
}
