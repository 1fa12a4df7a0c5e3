/* docx.c - Reads a Word document's body and notes as text, with Markdown's headings and lists. */
#include "common/web/writer.h"
#include "services/sandbox/parse/parse.h"

#include <archive.h>
#include <archive_entry.h>
#include <libxml/xmlreader.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlTextReader, xmlFreeTextReader)

#define DAMAGED "This DOCX file is damaged, and cannot be read."

/* Word writes about ten bytes of markup for each of text. */
enum { MAX_PART_MIB = 100, MAX_PART_BYTES = MAX_PART_MIB * 1024 * 1024 };

/* In the order of reading. Word on the web names the body document2.xml. */
static const struct {
    const char *pattern;
    bool is_required;
} parts[] = {
    { "word/styles*.xml", false },
    { "word/document*.xml", true },
    { "word/footnotes.xml", false },
    { "word/endnotes.xml", false },
};

typedef struct {
    Archive *archive;
    size_t n_unpacked; /* of this part */
    xmlTextReader *xml;

    GHashTable *marks; /* a style's id -> what begins its paragraphs */
    char *style;       /* the id of the one being defined */
    int n_rows;        /* that are open */
    bool begins_row;
    bool in_text;
    Writer writer;
} Reader;

static bool is_named(const Reader *reader, const char *name)
{
    return g_strcmp0((const char *)xmlTextReaderConstLocalName(reader->xml), name) == 0;
}

/* By its local name, since strict and transitional files differ in their namespaces. */
static char *copy_attribute(const Reader *reader, const char *name)
{
    char *value = NULL;
    while (!value && xmlTextReaderMoveToNextAttribute(reader->xml) == 1)
        if (is_named(reader, name))
            value = g_strdup((const char *)xmlTextReaderConstValue(reader->xml));
    xmlTextReaderMoveToElement(reader->xml);
    return value ?: g_strdup("");
}

/* Ids are in the author's language, but the names of built-in styles are always in English. */
static void name_style(Reader *reader)
{
    static const char *const marks[][2] = {
        { "title", "# " },       { "heading 1", "# " },    { "heading 2", "## " },
        { "heading 3", "### " }, { "heading 4", "#### " }, { "heading 5", "##### " },
        { "list bullet", "- " }, { "list number", "- " },
    };
    g_autofree char *name = copy_attribute(reader, "val");
    for (size_t i = 0; reader->style && i < G_N_ELEMENTS(marks); i++)
        if (g_ascii_strcasecmp(name, marks[i][0]) == 0)
            g_hash_table_insert(reader->marks, g_steal_pointer(&reader->style),
                                (void *)marks[i][1]);
}

static void mark_paragraph(Reader *reader, const char *mark)
{
    if (mark && reader->n_rows == 0 && reader->writer.owed_marks->len == 0)
        g_string_append(reader->writer.owed_marks, mark);
}

/* A table's row stays on one line. */
static void break_line(Reader *reader, int n_newlines)
{
    if (reader->n_rows > 0)
        writer_write(&reader->writer, " ");
    else
        writer_owe_newlines(&reader->writer, n_newlines);
}

static void open_element(Reader *reader)
{
    if (is_named(reader, "t")) {
        reader->in_text = true;
    } else if (is_named(reader, "p") || is_named(reader, "tbl")) {
        g_string_truncate(reader->writer.owed_marks, 0);
        break_line(reader, 2);
    } else if (is_named(reader, "tr")) {
        break_line(reader, 1);
        reader->n_rows++;
        reader->begins_row = true;
    } else if (is_named(reader, "tc")) {
        writer_write(&reader->writer, reader->begins_row ? "" : " | ");
        reader->begins_row = false;
    } else if (is_named(reader, "br") || is_named(reader, "cr")) {
        break_line(reader, 1);
    } else if (is_named(reader, "tab") || is_named(reader, "ptab")) {
        writer_write(&reader->writer, " ");
    } else if (is_named(reader, "noBreakHyphen")) {
        writer_write(&reader->writer, "-");
    } else if (is_named(reader, "numPr")) {
        mark_paragraph(reader, "- ");
    } else if (is_named(reader, "pStyle")) {
        g_autofree char *style = copy_attribute(reader, "val");
        mark_paragraph(reader, g_hash_table_lookup(reader->marks, style));
    } else if (is_named(reader, "style")) {
        g_free(reader->style);
        reader->style = copy_attribute(reader, "styleId");
    } else if (is_named(reader, "name")) {
        name_style(reader);
    }
}

static void close_element(Reader *reader)
{
    reader->in_text = false;
    if (is_named(reader, "tr"))
        reader->n_rows--;
}

/* Takes in the current node and moves on. Returns what xmlTextReaderRead() does. */
static int step(Reader *reader)
{
    switch (xmlTextReaderNodeType(reader->xml)) {
    case XML_READER_TYPE_DOCUMENT_TYPE: /* Word writes none, and entities can expand */
        return -1;
    case XML_READER_TYPE_ELEMENT:
        /* Each holds a second copy: of a text box, or of text that was moved. */
        if (is_named(reader, "Fallback") || is_named(reader, "moveFrom"))
            return xmlTextReaderNext(reader->xml);
        open_element(reader);
        if (xmlTextReaderIsEmptyElement(reader->xml))
            close_element(reader);
        break;
    case XML_READER_TYPE_END_ELEMENT:
        close_element(reader);
        break;
    default:
        if (reader->in_text && xmlTextReaderHasValue(reader->xml))
            writer_write(&reader->writer, (const char *)xmlTextReaderConstValue(reader->xml) ?: "");
    }
    return xmlTextReaderRead(reader->xml);
}

/* An archive may lie about its sizes, so what comes out of it is counted. */
static int unpack(void *data, char *buffer, int size)
{
    Reader *reader = data;
    la_ssize_t length = archive_read_data(reader->archive, buffer, (size_t)size);
    reader->n_unpacked += (size_t)MAX(length, 0);
    return length < 0 || reader->n_unpacked > MAX_PART_BYTES ? -1 : (int)length;
}

static bool refuse_as_too_large(GError **error)
{
    return fail(error, APP_ERROR_TOO_LARGE, "This DOCX file unpacks to more than %d MiB.",
                MAX_PART_MIB);
}

static bool read_entry(Reader *reader, struct archive_entry *entry, GError **error)
{
    if (archive_entry_is_encrypted(entry))
        return fail(error, APP_ERROR_INVALID,
                    "This file is encrypted. Save it without a password.");
    if (archive_entry_size(entry) > MAX_PART_BYTES)
        return refuse_as_too_large(error);

    reader->n_unpacked = 0;
    g_autoptr(xmlTextReader) xml =
        xmlReaderForIO(unpack, NULL, reader, NULL, NULL,
                       XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    reader->xml = xml;
    int status = xmlTextReaderRead(xml);
    while (status == 1 && reader->writer.text->len <= PARSE_MAX_TEXT_BYTES)
        status = step(reader);
    if (reader->n_unpacked > MAX_PART_BYTES)
        return refuse_as_too_large(error);
    return status >= 0 || fail(error, APP_ERROR_INVALID, DAMAGED);
}

static bool read_part(Reader *reader, const GString *bytes, size_t part, GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    reader->archive = archive;
    archive_read_support_format_zip_seekable(archive);
    if (archive_read_open_memory(archive, bytes->str, bytes->len) != ARCHIVE_OK)
        return fail(error, APP_ERROR_INVALID, DAMAGED);

    struct archive_entry *entry = NULL;
    int status = ARCHIVE_OK;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN)
        if (g_pattern_match_simple(parts[part].pattern, archive_entry_pathname(entry) ?: ""))
            return read_entry(reader, entry, error);

    if (status != ARCHIVE_EOF)
        return fail(error, APP_ERROR_INVALID, DAMAGED);
    return !parts[part].is_required ||
           fail(error, APP_ERROR_INVALID,
                "This is an archive or an Office file, but no Word document. Save a spreadsheet as "
                "CSV, and slides as PDF.");
}

bool parse_docx(const GString *bytes, GString *text, GError **error)
{
    g_autoptr(GHashTable) marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = { .marks = marks, .writer = writer_make() };
    bool was_read = true;
    for (size_t part = 0; was_read && part < G_N_ELEMENTS(parts); part++)
        was_read = read_part(&reader, bytes, part, error);

    g_free(reader.style);
    g_autofree char *written = writer_finish(&reader.writer);
    g_string_append(text, written);
    return was_read;
}
