#include "common/web/content.h"
#include "common/web/html.h"

#define CUT_NOTE "too long or too tangled to read.]"

static char *convert(const char *html)
{
    g_autoptr(GUri) base = g_uri_parse("https://example.com/docs/page", G_URI_FLAGS_ENCODED, NULL);
    return html_to_text(html, base);
}

static void check(const char *html, const char *expected)
{
    g_autofree char *text = convert(html);
    g_assert_cmpstr(text, ==, expected);
}

static void test_structure_is_kept(void)
{
    check("", "");
    check("<title>T</title><h2> A\r\n b </h2><p>One<br>two<p>x &lt; <code>y</code>",
          "Title: T\n\n## A b\n\nOne\ntwo\n\nx < `y`");
    check("<b>one</b> <i>two</i><span>three</span>", "one twothree");
    check("<ol><li><p>a</p><ul><li>b<li></ul><li>c</ol>d", "1. a\n\n  - b\n2. c\n\nd");
    check("<table><tr><th>a<th>b<th>c<tr><td>1<td><td><p>3</table>", "a | b | c\n1 | | 3");
    check("<p>Run:<pre><code>if (a)\r\n\r\n    b;\n</code></pre>Done",
          "Run:\n\n```\nif (a)\n\n    b;\n```\n\nDone");
    check("<meta charset=latin1><h1></h1>café", "café");
    check("It&#146;s &#x80;5 &#150; &pound;4", "It’s €5 – £4");
    check("<p><embed hidden src=a>Seen<ol><source><li>a</ol>", "Seen\n\n1. a");
}

static void test_links_are_absolute(void)
{
    check("See <a href='../a b?x=1&amp;y'> this </a>.",
          "See [this](https://example.com/a%20b?x=1&y) .");
    check("<base href='//other.example/'><a href=x><img alt=Logo></a>",
          "[(image: Logo)](https://other.example/x)");
    check("<a href='https://example.com;x'>a</a>", "a");
    check("<a href='javascript:go()'>a</a> <a href='#top'>b</a> <a href=/empty></a>c", "a b c");
}

static void test_unseen_parts_are_dropped(void)
{
    check("a <script>if (x < 1) write('</p>no')</script><style>p {}</style><!-- no -->b", "a b");
    check("<div hidden><p>no</div><template>no</template><svg><title>no</title></svg>yes", "yes");
}

/* The parser reads in pieces, whose ends must not show wherever they fall. */
static void test_long_pages_are_whole(void)
{
    static const char *const words[] = { "a", "é", "日本", "🙂" };
    static const char *const fillers[] = { " ", " <!-- é --> ", " <script>'</b>é'</script>",
                                           " <i title='é > 🙂'></i>", "\n<wbr/>" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) html = g_string_new("<p>");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 100 * 1000; i++) {
        const char *word = words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))];
        g_string_append_printf(html, "%s&amp;%s", word,
                               fillers[g_rand_int_range(random, 0, G_N_ELEMENTS(fillers))]);
        g_string_append_printf(expected, "%s%s&", i > 0 ? " " : "", word);
    }
    g_autofree char *text = convert(html->str);
    g_assert_true(g_str_equal(text, expected->str));
}

static void test_tangled_pages_are_cut(void)
{
    g_autofree char *long_name = g_strnfill(1900, 'a');
    g_autofree char *long_base = g_strdup_printf("<base href=/%s/>", long_name);
    const char *const patterns[][3] = {
        { "", "<div class=", ">" },
        { "<p", " a", "" },
        { "", "<p a", ">" },
        { long_base, "<a href=", ">x</a>" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GString) html = g_string_new("Start");
        g_string_append(html, patterns[i][0]);
        for (int n = 0; n < 50 * 1000; n++)
            g_string_append_printf(html, "%s%d%s", patterns[i][1], n, patterns[i][2]);
        g_autofree char *text = convert(html->str);
        g_assert_true(g_str_has_prefix(text, "Start") && g_str_has_suffix(text, CUT_NOTE));
    }
}

static void check_decoding(const char *bytes, const char *content_type, const char *expected)
{
    g_autoptr(GString) body = g_string_new(bytes);
    g_autofree char *text = content_decode(body, content_type);
    g_assert_cmpstr(text, ==, expected);
}

static void test_declared_charset_is_used(void)
{
    check_decoding("\x93\xe9\x94", "text/plain; Charset=\"ISO-8859-1\"", "“é”");
    check_decoding("<META charset='koi8-r'>\xc4\xc1", "Text/HTML", "<META charset='koi8-r'>да");
    check_decoding("<meta charset=koi8-r>é", "text/html;charset=utf-8", "<meta charset=koi8-r>é");
    check_decoding("\xef\xbb\xbfé", "text/plain; charset=latin1", "é");
    check_decoding("é\xff", "text/html", "é\xef\xbf\xbd");
    check_decoding("\xe9\x81\xe9", "text/plain; charset=windows-1252", "é\xef\xbf\xbdé");
    check_decoding("\x93\xfa\x96", "text/plain; charset=Shift_JIS", "日\xef\xbf\xbd");
    check_decoding("\xff\xfe\x34\x04\x30\x04", "text/html; charset=utf-8", "да");
    check_decoding("<meta charset='UTF-16'>é", "text/html", "<meta charset='UTF-16'>é");
    check_decoding("é", "text/plain; charset=none", "é");
    check_decoding("\xe9", "text/plain; charset=US-ASCII", "é");
    check_decoding("é", NULL, "é");
    check_decoding("\x89PNG", "image/png", NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/html/structure-is-kept", test_structure_is_kept);
    g_test_add_func("/html/links-are-absolute", test_links_are_absolute);
    g_test_add_func("/html/unseen-parts-are-dropped", test_unseen_parts_are_dropped);
    g_test_add_func("/html/long-pages-are-whole", test_long_pages_are_whole);
    g_test_add_func("/html/tangled-pages-are-cut", test_tangled_pages_are_cut);
    g_test_add_func("/html/declared-charset-is-used", test_declared_charset_is_used);
    return g_test_run();
}
