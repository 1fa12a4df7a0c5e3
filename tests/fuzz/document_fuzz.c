/* Any bytes, taken as a table, as a Word document's body and as a wiki page, give valid text. */
#include "common/text.h"
#include "services/sandbox/parse/parse.h"
#include "services/storage/wiki/links.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdint.h>

enum { ZIP_OVERHEAD = 1024 };

/* A fuzzer would never get a changed body past the archive's checksum. */
static GString *zip_as_body(const GString *xml)
{
    GString *zip = g_string_set_size(g_string_new(NULL), xml->len + ZIP_OVERHEAD);
    size_t used = 0;
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_set_format_zip(archive);
    archive_write_zip_set_compression_store(archive);
    archive_write_open_memory(archive, zip->str, zip->len, &used);
    archive_entry_set_pathname(entry, "word/document.xml");
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)xml->len);
    archive_write_header(archive, entry);
    archive_write_data(archive, xml->str, xml->len);
    archive_entry_free(entry);
    archive_write_free(archive);
    return g_string_truncate(zip, used);
}

static void check(const GString *bytes, const char *name)
{
    g_auto(Parsed) parsed = { 0 };
    g_autoptr(GError) error = NULL;
    if (parse_document(&(Source){ .bytes = bytes, .name = name }, &parsed, &error))
        g_assert_true(g_utf8_validate_len(parsed.text->str, parsed.text->len, NULL));
    else
        g_assert_nonnull(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, (gssize)length);
    g_autoptr(GString) docx = zip_as_body(bytes);
    check(docx, "a.docx");
    if (!g_str_has_prefix(bytes->str, "%PDF-")) /* that would start pdftotext */
        check(bytes, "a.csv");

    g_autofree char *text = text_from_bytes(bytes->str, bytes->len);
    g_autoptr(GPtrArray) names = wiki_find_links(text);
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *key = wiki_key(names->pdata[i]);
        g_assert_nonnull(key);
        g_assert_null(strpbrk(names->pdata[i], WIKI_RESERVED));
    }
    return 0;
}
