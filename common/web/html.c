#include "common/web/html.h"

#include "common/text.h"
#include "common/web/url.h"
#include "common/web/writer.h"

#include <libxml/HTMLparser.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htmlParserCtxt, htmlFreeParserCtxt)

/* libxml2 searches the open elements at each end tag, a tag's attributes at each attribute, and a
 * hash table that stops growing at each name. These bounds keep all three searches short. */
enum { MAX_DEPTH = 512, MAX_UNCLOSED = 1024, MAX_ATTRIBUTES = 256, MAX_NAMES = 20000 };
enum { MAX_TEXT_BYTES = 8 * 1024 * 1024, MAX_LINK_BYTES = 2000, MAX_INDENT = 8 };

typedef enum {
    ROLE_INLINE,
    ROLE_HIDDEN,
    ROLE_LINE,
    ROLE_PARAGRAPH,
    ROLE_BREAK,
    ROLE_LIST,
    ROLE_NUMBERED_LIST,
    ROLE_ITEM,
    ROLE_CELL,
    ROLE_PREFORMATTED,
    ROLE_CODE,
    ROLE_LINK,
    ROLE_IMAGE,
    ROLE_BASE,
} Role;

typedef struct {
    const char *name;
    Role role;
    const char *marker; /* begins its line */
} Tag;

/* In order, for bsearch(). The rest are inline. */
static const Tag tags[] = {
    { "a", ROLE_LINK, NULL },
    { "address", ROLE_LINE, NULL },
    { "article", ROLE_PARAGRAPH, NULL },
    { "aside", ROLE_PARAGRAPH, NULL },
    { "base", ROLE_BASE, NULL },
    { "blockquote", ROLE_PARAGRAPH, "> " },
    { "br", ROLE_BREAK, NULL },
    { "button", ROLE_LINE, NULL },
    { "caption", ROLE_LINE, NULL },
    { "code", ROLE_CODE, NULL },
    { "dd", ROLE_LINE, NULL },
    { "details", ROLE_PARAGRAPH, NULL },
    { "div", ROLE_LINE, NULL },
    { "dl", ROLE_PARAGRAPH, NULL },
    { "dt", ROLE_LINE, NULL },
    { "figcaption", ROLE_LINE, NULL },
    { "figure", ROLE_PARAGRAPH, NULL },
    { "footer", ROLE_PARAGRAPH, NULL },
    { "form", ROLE_LINE, NULL },
    { "h1", ROLE_PARAGRAPH, "# " },
    { "h2", ROLE_PARAGRAPH, "## " },
    { "h3", ROLE_PARAGRAPH, "### " },
    { "h4", ROLE_PARAGRAPH, "#### " },
    { "h5", ROLE_PARAGRAPH, "##### " },
    { "h6", ROLE_PARAGRAPH, "###### " },
    { "header", ROLE_PARAGRAPH, NULL },
    { "hr", ROLE_PARAGRAPH, NULL },
    { "iframe", ROLE_HIDDEN, NULL },
    { "img", ROLE_IMAGE, NULL },
    { "li", ROLE_ITEM, NULL },
    { "main", ROLE_PARAGRAPH, NULL },
    { "nav", ROLE_PARAGRAPH, NULL },
    { "ol", ROLE_NUMBERED_LIST, NULL },
    { "option", ROLE_LINE, NULL },
    { "p", ROLE_PARAGRAPH, NULL },
    { "pre", ROLE_PREFORMATTED, NULL },
    { "script", ROLE_HIDDEN, NULL },
    { "section", ROLE_PARAGRAPH, NULL },
    { "style", ROLE_HIDDEN, NULL },
    { "summary", ROLE_LINE, NULL },
    { "svg", ROLE_HIDDEN, NULL },
    { "table", ROLE_PARAGRAPH, NULL },
    { "td", ROLE_CELL, NULL },
    { "template", ROLE_HIDDEN, NULL },
    { "th", ROLE_CELL, NULL },
    { "title", ROLE_PARAGRAPH, "Title: " },
    { "tr", ROLE_LINE, NULL },
    { "ul", ROLE_LIST, NULL },
};

typedef struct {
    Role role;
    int count;                        /* of a list's items, or a row's cells */
    size_t text_length, marks_length; /* as it opened */
} Element;

typedef struct {
    htmlParserCtxt *parser;
    const char *unread;
    bool cut;

    Element open[MAX_DEPTH + 1]; /* open[0] stands for the document */
    int depth;
    int n_hidden, n_lists;
    GUri *base;
    bool has_base_element;
    char *link_end; /* closes the open link */

    Writer writer;
} Walker;

/* A block that begins a list item or a cell, or is inside a link, stays on that line. */
static void owe_block(Walker *walker, Role role)
{
    const Element *parent = &walker->open[MAX(walker->depth - 1, 0)];
    bool begins_cell = parent->role == ROLE_CELL && parent->text_length == walker->writer.text->len;
    if (begins_cell || walker->writer.owed_marks->len > 0 || walker->link_end)
        writer_write(&walker->writer, " ");
    else
        writer_owe_newlines(&walker->writer, role == ROLE_PARAGRAPH ? 2 : 1);
}

static const char *attribute(const xmlChar **attributes, const char *name)
{
    for (; attributes && *attributes; attributes += 2)
        if (g_str_equal(attributes[0], name))
            return attributes[1] ? (const char *)attributes[1] : "";
    return NULL;
}

/* NULL for a link that leads nowhere worth reading about. */
static GUri *resolve(const Walker *walker, const char *href)
{
    if (!href || !*href || *href == '#' || strlen(href) > MAX_LINK_BYTES)
        return NULL;
    g_autoptr(GUri) url = url_resolve(href, walker->base);
    static const char *const schemes[] = { "http", "https", "mailto", NULL };
    return url && g_strv_contains(schemes, g_uri_get_scheme(url)) ? g_steal_pointer(&url) : NULL;
}

static Role open_link(Walker *walker, const char *href)
{
    g_autoptr(GUri) url =
        walker->link_end || walker->writer.n_verbatim > 0 ? NULL : resolve(walker, href);
    if (!url)
        return ROLE_INLINE;
    g_autofree char *address = g_uri_to_string(url);
    walker->link_end = g_strdup_printf("](%s)", address);
    g_string_append_c(walker->writer.owed_marks, '[');
    return ROLE_LINK;
}

static void open_item(Walker *walker, Element *list)
{
    int indent = 2 * CLAMP(walker->n_lists - 1, 0, MAX_INDENT);
    writer_owe_newlines(&walker->writer, 1);
    if (list->role == ROLE_NUMBERED_LIST)
        g_string_append_printf(walker->writer.owed_marks, "%*s%d. ", indent, "", ++list->count);
    else
        g_string_append_printf(walker->writer.owed_marks, "%*s- ", indent, "");
}

/* Even an empty cell keeps its column. */
static void open_cell(Walker *walker, Element *row)
{
    if (row->count++ == 0)
        return;
    if (walker->writer.text->len > row->text_length)
        walker->writer.owed_newlines = 0;
    writer_write(&walker->writer, " | ");
}

static void write_image(Walker *walker, const char *alt)
{
    g_autofree char *text = text_is_blank(alt) ? NULL : g_strdup_printf("(image: %s)", alt);
    if (text)
        writer_write(&walker->writer, text);
}

static void write_fence(Walker *walker, int newlines_before, int newlines_after)
{
    writer_owe_newlines(&walker->writer, newlines_before);
    writer_write(&walker->writer, "```");
    writer_owe_newlines(&walker->writer, newlines_after);
}

static void set_base(Walker *walker, const char *href)
{
    GUri *base = walker->has_base_element ? NULL : resolve(walker, href);
    if (!base)
        return;
    g_clear_pointer(&walker->base, g_uri_unref);
    walker->base = base;
    walker->has_base_element = true;
}

/* Returns the role that the element's end must undo. */
static Role open_element(Walker *walker, Role role, const xmlChar **attributes)
{
    Element *parent = &walker->open[walker->depth - 1];
    switch (role) {
    case ROLE_HIDDEN:
        walker->n_hidden++;
        break;
    case ROLE_LINE:
    case ROLE_PARAGRAPH:
        owe_block(walker, role);
        break;
    case ROLE_BREAK:
        walker->writer.owed_newlines = MIN(walker->writer.owed_newlines + 1, 2);
        break;
    case ROLE_LIST:
    case ROLE_NUMBERED_LIST:
        owe_block(walker, walker->n_lists++ > 0 ? ROLE_LINE : ROLE_PARAGRAPH);
        break;
    case ROLE_ITEM:
        open_item(walker, parent);
        break;
    case ROLE_CELL:
        open_cell(walker, parent);
        break;
    case ROLE_PREFORMATTED:
        write_fence(walker, 2, 1);
        walker->writer.n_verbatim++;
        break;
    case ROLE_CODE:
        if (walker->writer.n_verbatim > 0)
            return ROLE_INLINE;
        g_string_append_c(walker->writer.owed_marks, '`');
        break;
    case ROLE_LINK:
        return open_link(walker, attribute(attributes, "href"));
    case ROLE_IMAGE:
        write_image(walker, attribute(attributes, "alt"));
        break;
    case ROLE_BASE:
        set_base(walker, attribute(attributes, "href"));
        break;
    case ROLE_INLINE:
        break;
    }
    return role;
}

static void close_element(Walker *walker, const Element *element)
{
    /* An element that held no text takes its opening mark back. */
    bool is_empty = walker->writer.text->len == element->text_length;
    if (is_empty && element->role != ROLE_INLINE)
        g_string_truncate(walker->writer.owed_marks, element->marks_length);

    switch (element->role) {
    case ROLE_HIDDEN:
        walker->n_hidden--;
        break;
    case ROLE_LINE:
    case ROLE_PARAGRAPH:
        owe_block(walker, element->role);
        break;
    case ROLE_ITEM:
        writer_owe_newlines(&walker->writer, 1);
        break;
    case ROLE_LIST:
    case ROLE_NUMBERED_LIST:
        owe_block(walker, --walker->n_lists > 0 ? ROLE_LINE : ROLE_PARAGRAPH);
        break;
    case ROLE_PREFORMATTED:
        walker->writer.n_verbatim--;
        write_fence(walker, 1, 2);
        break;
    case ROLE_CODE:
        g_string_append(walker->writer.text, is_empty ? "" : "`");
        break;
    case ROLE_LINK:
        g_string_append(walker->writer.text, is_empty ? "" : walker->link_end);
        g_clear_pointer(&walker->link_end, g_free);
        break;
    default:
        break;
    }
}

/* The parser's callbacks */

static int compare_tag(const void *name, const void *tag)
{
    return strcmp(name, ((const Tag *)tag)->name);
}

/* libxml2 knows only HTML 4, so it keeps these open, and puts in them all that follows. */
static bool is_newer_void(const xmlChar *name)
{
    static const char *const names[] = { "embed", "source", "track", "wbr", NULL };
    return g_strv_contains(names, (const char *)name);
}

static void on_start(void *data, const xmlChar *name, const xmlChar **attributes)
{
    Walker *walker = data;
    walker->cut |= walker->depth == MAX_DEPTH || walker->parser->nameNr > MAX_UNCLOSED ||
                   walker->writer.text->len > MAX_TEXT_BYTES;
    if (walker->cut || is_newer_void(name))
        return;

    Element *element = &walker->open[++walker->depth];
    *element = (Element){ .role = ROLE_INLINE };
    if (walker->n_hidden > 0)
        return;

    const Tag *tag = bsearch(name, tags, G_N_ELEMENTS(tags), sizeof *tags, compare_tag);
    Role role = attribute(attributes, "hidden") ? ROLE_HIDDEN : tag ? tag->role : ROLE_INLINE;
    element->marks_length = walker->writer.owed_marks->len;
    element->role = open_element(walker, role, attributes);
    element->text_length = walker->writer.text->len;
    if (tag && tag->marker)
        g_string_append(walker->writer.owed_marks, tag->marker);
}

static void on_end(void *data, const xmlChar *name)
{
    Walker *walker = data;
    if (walker->cut || walker->depth == 0 || is_newer_void(name))
        return;
    close_element(walker, &walker->open[walker->depth]);
    walker->depth--;
}

static void on_text(void *data, const xmlChar *text, int length)
{
    Walker *walker = data;
    if (walker->cut || walker->n_hidden > 0)
        return;

    /* To a browser, &#128; to &#159; are bytes of Windows-1252; libxml2 gives control codes. */
    const bool is_control = length == 2 && text[0] == 0xC2 && text[1] < 0xA0;
    g_autofree char *meant =
        is_control ? g_convert((const char *)text + 1, 1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL)
                   : NULL;
    if (meant)
        writer_write(&walker->writer, meant);
    else
        writer_write_len(&walker->writer, (const char *)text, (size_t)length);
}

/* Feeding the parser a little at a time lets us stop it even in the middle of a tag. */
static int on_read(void *data, char *buffer, int size)
{
    Walker *walker = data;
    /* An attribute takes two places in an array that grows by doubling. */
    walker->cut |= walker->parser->maxatts > 4 * MAX_ATTRIBUTES ||
                   xmlDictSize(walker->parser->dict) > MAX_NAMES;
    size_t length = walker->cut ? 0 : strnlen(walker->unread, (size_t)size);
    memcpy(buffer, walker->unread, length);
    walker->unread += length;
    return (int)length;
}

/* libxml2 must be set up before threads use it. */
__attribute__((constructor)) static void set_up_parser(void)
{
    xmlInitParser();
}

static void walk(Walker *walker)
{
    g_autoptr(htmlParserCtxt) parser = htmlNewParserCtxt();
    *parser->sax = (htmlSAXHandler){ .startElement = on_start,
                                     .endElement = on_end,
                                     .characters = on_text,
                                     .ignorableWhitespace = on_text };
    parser->userData = walker;
    walker->parser = parser;
    /* Without RECOVER, any "</" would end a script. With these callbacks, no tree is built. */
    htmlCtxtReadIO(parser, on_read, NULL, walker, NULL, "UTF-8",
                   HTML_PARSE_RECOVER | HTML_PARSE_NONET | HTML_PARSE_NOERROR |
                       HTML_PARSE_NOWARNING | HTML_PARSE_IGNORE_ENC);
}

char *html_to_text(const char *html, GUri *base)
{
    Walker walker = { .unread = html,
                      .base = base ? g_uri_ref(base) : NULL,
                      .writer = writer_make() };
    walk(&walker);
    g_clear_pointer(&walker.base, g_uri_unref);
    g_free(walker.link_end);

    if (walker.cut)
        g_string_append(walker.writer.text,
                        "\n\n[The rest of the page is too long or too tangled to read.]");
    return writer_finish(&walker.writer);
}
