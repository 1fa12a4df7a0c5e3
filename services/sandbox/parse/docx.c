/* docx.c - Reads a Word document's body and notes as text, with Markdown's headings and lists. */
#include "common/web/writer.h"
#include "services/sandbox/parse/parse.h"
#include "services/sandbox/parse/symbols.h"

#include <archive.h>
#include <archive_entry.h>
#include <libxml/xmlreader.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlTextReader, xmlFreeTextReader)

#define DAMAGED "This DOCX file is damaged, and cannot be read."
#define UNREAD_CHUNK                                                                               \
    "It holds a web page or another document that only Word can unpack. Open it in Word and save it, to have that read."
#define LIST_MARK "- "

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

/* A second copy of a text box, a symbol or moved text; what a tracked change has deleted, or the
 * formatting that it has replaced; and the reading that is printed above an Asian word. */
static const char *const skipped[] = {
    "Fallback", "moveFrom", "del", "pPrChange", "rPrChange", "rt", NULL,
};

/* An equation has these as structure alone, so that a half would otherwise read as twelve. */
static const struct {
    const char *name;
    const char *before;
    const char *after;
} math_signs[] = {
    { "num", "(", ")" }, { "den", "/(", ")" }, { "sup", "^(", ")" }, { "sub", "_(", ")" },
    { "d", "(", ")" },   { "rad", "√(", ")" }, { "deg", "[", "]" },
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
    bool is_raised;  /* the open run is a superscript */
    bool was_raised; /* so was the last text */
    bool has_chunk;
    Writer writer;
} Reader;

static const char *local_name(const Reader *reader)
{
    return (const char *)xmlTextReaderConstLocalName(reader->xml) ?: "";
}

static bool is_named(const Reader *reader, const char *name)
{
    return g_str_equal(local_name(reader), name);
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
        { "title", "# " },
        { "heading 1", "# " },
        { "heading 2", "## " },
        { "heading 3", "### " },
        { "heading 4", "#### " },
        { "heading 5", "##### " },
        { "list bullet", LIST_MARK },
        { "list number", LIST_MARK },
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

/* The list 0 is none, and undoes the list of the paragraph's style. */
static void join_list(Reader *reader)
{
    g_autofree char *list = copy_attribute(reader, "val");
    if (!g_str_equal(list, "0"))
        mark_paragraph(reader, LIST_MARK);
    else if (g_str_equal(reader->writer.owed_marks->str, LIST_MARK))
        g_string_truncate(reader->writer.owed_marks, 0);
}

static void write_symbol(Reader *reader)
{
    g_autofree char *font = copy_attribute(reader, "font");
    g_autofree char *code = copy_attribute(reader, "char");
    char bytes[6];
    const int length = g_unichar_to_utf8(symbol_character(font, code), bytes);
    writer_write_len(&reader->writer, bytes, (size_t)length);
}

static void write_math_sign(Reader *reader, bool opens)
{
    for (size_t i = 0; i < G_N_ELEMENTS(math_signs); i++)
        if (is_named(reader, math_signs[i].name) && !xmlTextReaderIsEmptyElement(reader->xml))
            writer_write(&reader->writer, opens ? math_signs[i].before : math_signs[i].after);
}

/* A power that follows a number gets a sign, or a million would read as 106. An ordinal's "st"
 * needs none. */
static void write_text(Reader *reader, const char *text)
{
    Writer *writer = &reader->writer;
    const bool follows_digit = writer->text->len > 0 && !writer->owed_space &&
                               writer->owed_newlines == 0 &&
                               g_ascii_isdigit(writer->text->str[writer->text->len - 1]);
    if (reader->is_raised && !reader->was_raised && follows_digit &&
        g_unichar_isgraph(g_utf8_get_char(text)) && !g_unichar_isalpha(g_utf8_get_char(text)))
        writer_write(writer, "^");
    reader->was_raised = reader->is_raised;
    writer_write(writer, text);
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
    } else if (is_named(reader, "r")) {
        reader->is_raised = false;
    } else if (is_named(reader, "vertAlign")) {
        g_autofree char *place = copy_attribute(reader, "val");
        reader->is_raised = g_str_equal(place, "superscript");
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
    } else if (is_named(reader, "sym") || is_named(reader, "symEx")) {
        write_symbol(reader);
    } else if (is_named(reader, "altChunk")) {
        reader->has_chunk = true;
    } else if (is_named(reader, "numId")) {
        join_list(reader);
    } else if (is_named(reader, "pStyle")) {
        g_autofree char *style = copy_attribute(reader, "val");
        mark_paragraph(reader, g_hash_table_lookup(reader->marks, style));
    } else if (is_named(reader, "style")) {
        g_free(reader->style);
        reader->style = copy_attribute(reader, "styleId");
    } else if (is_named(reader, "name")) {
        name_style(reader);
    } else {
        write_math_sign(reader, true);
    }
}

static void close_element(Reader *reader)
{
    reader->in_text = false;
    if (is_named(reader, "tr"))
        reader->n_rows--;
    else if (is_named(reader, "style"))
        g_clear_pointer(&reader->style, g_free); /* a form's field has a name too */
    else
        write_math_sign(reader, false);
}

/* Takes in the current node and moves on. Returns what xmlTextReaderRead() does. */
static int step(Reader *reader)
{
    switch (xmlTextReaderNodeType(reader->xml)) {
    case XML_READER_TYPE_DOCUMENT_TYPE: /* Word writes none, and entities can expand */
        return -1;
    case XML_READER_TYPE_ELEMENT:
        if (g_strv_contains(skipped, local_name(reader)))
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
            write_text(reader, (const char *)xmlTextReaderConstValue(reader->xml) ?: "");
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

/* The names of parts have no letter case. */
static bool is_part(struct archive_entry *entry, size_t part)
{
    g_autofree char *name = g_ascii_strdown(archive_entry_pathname(entry) ?: "", -1);
    return g_pattern_match_simple(parts[part].pattern, name);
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
        if (is_part(entry, part))
            return read_entry(reader, entry, error);

    if (status != ARCHIVE_EOF)
        return fail(error, APP_ERROR_INVALID, DAMAGED);
    return !parts[part].is_required ||
           fail(error, APP_ERROR_INVALID,
                "This is an archive or an Office file, but no Word document. Save a spreadsheet as "
                "CSV, and slides as PDF.");
}

bool parse_docx(const GString *bytes, Parsed *parsed, GError **error)
{
    g_autoptr(GHashTable) marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = { .marks = marks, .writer = writer_make() };
    bool was_read = true;
    for (size_t part = 0; was_read && part < G_N_ELEMENTS(parts); part++)
        was_read = read_part(&reader, bytes, part, error);

    g_free(reader.style);
    g_autofree char *written = writer_finish(&reader.writer);
    g_string_append(parsed->text, written);
    if (!was_read || !reader.has_chunk)
        return was_read;
    if (!*written)
        return fail(error, APP_ERROR_INVALID, UNREAD_CHUNK);
    parsed->note = g_strdup(UNREAD_CHUNK);
    return true;
}
