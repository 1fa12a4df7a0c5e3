#include "common/web/content.h"

#include "common/text.h"

#include <errno.h>
#include <stdint.h>

enum { HEAD_BYTES = 4096 };

#define CHARSET_IS "charset\\s*=\\s*[\"']?"
#define CHARSET_NAME "([\\w.:-]+)"

char *content_media_type(const char *content_type)
{
    if (!content_type)
        return g_strdup("");
    return g_strstrip(g_ascii_strdown(content_type, (gssize)strcspn(content_type, ";")));
}

bool content_is_html(const char *content_type)
{
    g_autofree char *type = content_media_type(content_type);
    return g_str_equal(type, "text/html") || g_str_equal(type, "application/xhtml+xml");
}

static char *find_charset(const char *pattern, const char *bytes, size_t length)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(regex, bytes, (gssize)length, 0, 0, &match, NULL);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

static char *marked_charset(const GString *body)
{
    if (g_str_has_prefix(body->str, BYTE_ORDER_MARK))
        return g_strdup("utf-8");
    bool is_wide =
        g_str_has_prefix(body->str, "\xFF\xFE") || g_str_has_prefix(body->str, "\xFE\xFF");
    return is_wide ? g_strdup("utf-16") : NULL;
}

/* A tag that can be read as ASCII is wrong to say UTF-16. */
static char *meta_charset(const GString *body)
{
    return find_charset("<meta\\s[^<>]*" CHARSET_IS "(?!utf-16)" CHARSET_NAME, body->str,
                        MIN(body->len, HEAD_BYTES));
}

/* In the order of precedence that browsers use. NULL if there is no declaration. */
static char *declared_charset(const GString *body, const char *content_type)
{
    char *charset = marked_charset(body);
    if (!charset && content_type)
        charset = find_charset(CHARSET_IS CHARSET_NAME, content_type, strlen(content_type));
    if (!charset && content_is_html(content_type))
        charset = meta_charset(body);
    return charset;
}

/* On the web, these names have come to mean larger character sets. */
static const char *web_charset(const char *declared)
{
    static const char *const meanings[][2] = {
        { "iso-8859-1", "windows-1252" },
        { "latin1", "windows-1252" },
        { "gb2312", "gb18030" },
        { "shift_jis", "cp932" },
        { "euc-kr", "cp949" },
        { "ks_c_5601-1987", "cp949" },
        { "us-ascii", "windows-1252" },
        { "gbk", "gb18030" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_ascii_strcasecmp(declared, meanings[i][0]) == 0)
            return meanings[i][1];
    return declared;
}

/* g_convert() would give up a whole page for one bad byte. NULL if the charset is unknown. */
static GString *convert(const GString *body, const char *charset)
{
    GIConv converter = g_iconv_open("UTF-8", web_charset(charset));
    if ((intptr_t)converter == -1)
        return NULL;

    GString *out = g_string_sized_new(body->len);
    char *in = body->str;
    for (gsize in_left = body->len; in_left > 0;) {
        char buffer[4096];
        char *end = buffer;
        gsize room = sizeof buffer;
        bool is_stuck =
            g_iconv(converter, &in, &in_left, &end, &room) == (gsize)-1 && errno != E2BIG;
        g_string_append_len(out, buffer, end - buffer);
        if (is_stuck && in_left > 0) {
            g_string_append_unichar(out, 0xFFFD);
            in++;
            in_left--;
        }
    }
    g_iconv_close(converter);
    return out;
}

/* Servers give source files all sorts of types, so other types are judged by their bytes. */
static bool is_text(const GString *body, const char *content_type)
{
    g_autofree char *type = content_media_type(content_type);
    return g_str_has_prefix(type, "text/") || g_str_has_suffix(type, "json") ||
           g_str_has_suffix(type, "xml") || g_utf8_validate_len(body->str, body->len, NULL);
}

char *content_decode(const GString *body, const char *content_type)
{
    if (!is_text(body, content_type))
        return NULL;

    g_autofree char *charset = declared_charset(body, content_type);
    g_autoptr(GString) converted = charset ? convert(body, charset) : NULL;
    const char *bytes = converted ? converted->str : body->str;
    size_t length = converted ? converted->len : body->len;
    size_t mark = g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return text_from_bytes(bytes + mark, length - mark);
}
