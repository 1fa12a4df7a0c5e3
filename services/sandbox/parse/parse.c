#include "services/sandbox/parse/parse.h"

#include "common/text.h"
#include "common/web/content.h"
#include "common/web/html.h"
#include "common/web/url.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"
#define ZIP_SIGNATURE "PK\3\4"
#define OLE_SIGNATURE "\xD0\xCF\x11\xE0"
#define HTML_TITLE "Title: "
#define KNOWN_FORMATS "Covey reads Markdown, text, HTML, PDF, DOCX and CSV."

/* How far into a file PDF readers look for its signature. */
enum { PDF_HEAD_BYTES = 1024, MAX_TITLE_CHARS = 200 };

static const struct {
    const char *ending; /* of a name or a media type */
    const char *format;
} endings[] = {
    { ".md", "markdown" }, { ".markdown", "markdown" },
    { ".html", "html" },   { ".htm", "html" },
    { ".xhtml", "html" },  { ".csv", "csv" },
    { ".tsv", "csv" },     { ".pdf", "pdf" },
    { ".docx", "docx" },   { ".rtf", "rtf" },
    { "/html", "html" },   { "/xhtml+xml", "html" },
    { "/csv", "csv" },     { "/tab-separated-values", "csv" },
    { "/pdf", "pdf" },     { "/markdown", "markdown" },
};

void parsed_clear(Parsed *parsed)
{
    if (parsed->text)
        g_string_free(parsed->text, true);
    g_free(parsed->title);
    g_free(parsed->note);
}

static const char *format_by_ending(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(lower, endings[i].ending))
            return endings[i].format;
    return NULL;
}

static const char *find_format(const Source *source)
{
    if (g_str_has_prefix(source->bytes->str, "%PDF-"))
        return "pdf";
    if (g_str_has_prefix(source->bytes->str, ZIP_SIGNATURE))
        return "docx";
    g_autofree char *type = content_media_type(source->content_type);
    return format_by_ending(type) ?: format_by_ending(source->name) ?: "text";
}

/* Rewrites the line ends of Windows and old Macs in place. Only a PDF has pages. */
static void unify_lines(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++)
        if (*in != '\r' || in[1] != '\n')
            *out++ = *in;
    *out = '\0';
    g_strdelimit(text, "\r\f", '\n');
}

static int line_at(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

static char *decode(const Source *source, Parsed *parsed, GError **error)
{
    bool is_html = g_str_equal(parsed->format, "html");
    const char *parameters = source->content_type ? strchr(source->content_type, ';') : NULL;
    g_autofree char *type = g_strconcat(is_html ? "text/html" : "text/plain", parameters, NULL);
    g_autofree char *text = content_decode(source->bytes, type);
    unify_lines(text);

    const char *flaw = strstr(text, REPLACEMENT_CHARACTER);
    if (!flaw || g_utf8_validate_len(source->bytes->str, source->bytes->len, NULL))
        return g_steal_pointer(&text);

    /* Nobody can save another's web page again, and a stray byte is common there. */
    if (is_html) {
        parsed->note = g_strdup("Some of its characters are not in the encoding that it declares.");
        return g_steal_pointer(&text);
    }
    return fail_null(error, APP_ERROR_INVALID,
                     "Line %d is not UTF-8 text. If this is a text file, save it as UTF-8. %s",
                     line_at(text, flaw), KNOWN_FORMATS);
}

static void read_html(const char *html, const char *url, Parsed *parsed)
{
    g_autoptr(GUri) base = url ? url_resolve(url, NULL) : NULL;
    g_autofree char *text = html_to_text(html, base);
    const char *body = text;
    if (g_str_has_prefix(text, HTML_TITLE)) {
        body = strchrnul(text, '\n');
        g_autofree char *line = g_strndup(text, (size_t)(body - text));
        parsed->title = text_summary(line + strlen(HTML_TITLE), MAX_TITLE_CHARS);
    }
    g_string_append(parsed->text, body + strspn(body, "\n"));
}

static bool read_format(const Source *source, Parsed *parsed, GError **error)
{
    const GString *bytes = source->bytes;
    if (g_str_has_prefix(bytes->str, OLE_SIGNATURE))
        return fail(error, APP_ERROR_INVALID,
                    "This Office file is encrypted, or in an old format such as .doc. Save it as "
                    "DOCX or CSV, without a password.");
    if (g_str_equal(parsed->format, "rtf"))
        return fail(error, APP_ERROR_INVALID, "This is an RTF file. %s", KNOWN_FORMATS);
    if (g_str_equal(parsed->format, "docx"))
        return parse_docx(bytes, parsed, error);
    if (g_str_equal(parsed->format, "pdf"))
        return memmem(bytes->str, MIN(bytes->len, PDF_HEAD_BYTES), "%PDF-", strlen("%PDF-"))
                   ? parse_pdf(bytes, parsed, error)
                   : fail(error, APP_ERROR_INVALID, "This is named as a PDF, but is not one.");

    g_autofree char *text = decode(source, parsed, error);
    if (!text)
        return false;
    if (g_str_equal(parsed->format, "csv"))
        return parse_csv(text, parsed->text, error);
    if (g_str_equal(parsed->format, "html"))
        read_html(text, source->url, parsed);
    else
        g_string_append(parsed->text, g_strchomp(text) + strspn(text, "\n"));
    return true;
}

bool parse_document(const Source *source, Parsed *parsed, GError **error)
{
    parsed->format = find_format(source);
    parsed->text = g_string_new(NULL);
    if (!read_format(source, parsed, error))
        return false;
    if (parsed->text->len > PARSE_MAX_TEXT_BYTES)
        return fail(error, APP_ERROR_TOO_LARGE,
                    "Its text is over %d MiB. Split it into smaller files.", PARSE_MAX_TEXT_MIB);
    if (text_is_blank(parsed->text->str))
        return fail(error, APP_ERROR_INVALID, "It holds no text.%s",
                    g_str_equal(parsed->format, "html")
                        ? " If scripts draw the page, print it to a PDF and add that."
                        : "");
    return true;
}
