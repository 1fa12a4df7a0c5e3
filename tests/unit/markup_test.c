/* What each kind of Markdown becomes on each platform. */
#include "common/text.h"
#include "tests/unit/markup_readers.h"

enum { SLACK, DISCORD, TELEGRAM };

/* ¦ stands for a zero-width space. */
static void check_form(int platform, bool is_rich, const char *markdown, const char *expected)
{
    g_autoptr(GPtrArray) parts = render_checked(&readers[platform], markdown);
    g_assert_cmpuint(parts->len, ==, 1);
    const Part *part = parts->pdata[0];
    g_autoptr(GString) message = g_string_new(is_rich ? part->rich : part->plain);
    g_string_replace(message, ZWSP, "¦", 0);
    g_assert_cmpstr(message->str, ==, expected);
}

static void check(int platform, const char *markdown, const char *expected)
{
    check_form(platform, true, markdown, expected);
}

static void check_plain(int platform, const char *markdown, const char *expected)
{
    check_form(platform, false, markdown, expected);
}

static void test_styles(void)
{
    const char *markdown = "**b** *i* ~~s~~ `c` [l](https://a.example/?x&y)";
    check(SLACK, markdown, "*b* _i_ ~s~ `c` <https://a.example/?x&amp;y|l>");
    check(DISCORD, markdown, "**b** *i* ~~s~~ `c` [l](https://a.example/?x&y)");
    check(TELEGRAM, markdown,
          "<b>b</b> <i>i</i> <s>s</s> <code>c</code> <a href=\"https://a.example/?x&amp;y\">l</a>");
    check_plain(SLACK, markdown, "b i s c l (https://a.example/?x&amp;y)");
    check_plain(DISCORD, markdown, "b i s c l (https://a.example/?x&y)");
    check_plain(TELEGRAM, markdown, "b i s c l (https://a.example/?x&y)");
}

static void test_marks_stay_where_they_are_seen(void)
{
    check(SLACK, "**a *b* `c`\nd**", "*a* *_b_* `c`\n*d*");
    check(SLACK, "这是**重点**。(**a**)", "这是¦*重点*¦。(*a*)");
    check(SLACK, "**a \\* `b`**", "*a ¦*¦* `b`");
    check(DISCORD, "~~a\\~~~", "~~a\\~¦~~");
    check(DISCORD, "**a**_b_", "**a**¦*b*");
    check(DISCORD, "`` a`b ``", "a\\`b");
    check(TELEGRAM, "`` a`</code> ``", "<code>a`&lt;/code&gt;</code>");
}

static void test_blocks(void)
{
    check(SLACK, "# A\n#### B\ntext\n\n---", "*A*\n\n*B*\n\ntext\n\n──────────");
    check(DISCORD, "# A\n#### B", "### A\n\n**B**");
    check(SLACK, "- a\n  - b\n    c\n-\n- [ ] d\n- [x] e\n\nf",
          "• a\n    ◦ b\n        c\n• \n☐ d\n☑ e\n\nf");
    check(SLACK, "7. a\n\n8. b\n   ```c\n   x\n   ```", "7. a\n\n8. b\n\n```\nx\n```");
    check(DISCORD, "> a\n>\n> > b\n\nc", "> a\n> \n> b\n\nc");
    check(TELEGRAM, "> a\n> > b\n\nc", "<blockquote>a\n\nb</blockquote>\n\nc");
    check(DISCORD, "- > a", "• \n> a");
}

static void test_code_blocks(void)
{
    const char *markdown = "```c++ title\n  a < *b;\n```";
    check(SLACK, markdown, "```\n  a &lt; *b;\n```");
    check(DISCORD, markdown, "```c++\n  a < *b;\n```");
    check(TELEGRAM, markdown, "<pre><code class=\"language-c++\">  a &lt; *b;</code></pre>");
    check(TELEGRAM, "```\"><b>\nunfinished", "<pre>unfinished</pre>");
    check(DISCORD, "````md\n```c\n```\n````", "```md\n`¦``c\n`¦``\n```");
    check(DISCORD, "> ```\n> a\n> ```", "```\na\n```");
}

static void test_text_stays_text(void)
{
    check(TELEGRAM, "<b>a</b> <!-- b -->", "&lt;b&gt;a&lt;/b&gt; &lt;!-- b --&gt;");
    check_plain(TELEGRAM, "&copy; &#x1F600; &amp;lt; &nope; &#xD800; a\033b",
                "© 😀 &lt; &nope; &#xD800; ab");
    check(SLACK, "\\*a\\* snake_case 2 * 3", "¦*¦a¦*¦ snake_case 2 * 3");
    check(DISCORD, "\\# a - b ||c|| \\[d](e)\n-# f", "\\# a - b \\|\\|c\\|\\| \\[d](e)\n\\-# f");
    check(TELEGRAM, "5~10 or 20~30 `~/a`", "5~10 or 20~30 <code>~/a</code>");
    check(TELEGRAM, "\uFEFF# A\r\n\r\nb\r\nc", "<b>A</b>\n\nb\nc");
}

static void test_nothing_to_show(void)
{
    static const char *const blanks[] = {
        "", " \n\t", "&nbsp;\u200B\u2800", "#\n>\n```\n \n```", "[](tg://a)", "[a]: b"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++) {
        g_autoptr(GPtrArray) parts = markup_render(&telegram_dialect, blanks[i]);
        g_assert_cmpuint(parts->len, ==, 0);
    }
}

static void test_links(void)
{
    check(SLACK, "![a *cat*](https://a.example/c.png) ![](https://a.example/d)",
          "<https://a.example/c.png|a cat> https://a.example/d");
    check(SLACK, "[![a](https://b.example)](https://a.example)", "<https://a.example|a>");
    check(SLACK, "[a](<https://a.example/ |\\>\"é>)", "<https://a.example/%20%7C%3E%22%C3%A9|a>");
    check(DISCORD, "[**a**](https://a.example/(b))", "**[a](https://a.example/%28b%29)**");
    check(DISCORD, "<https://a.example/b_c> (https://a.example/__init__.py)_",
          "https://a.example/b_c (https://a.example/__init__.py)\\_");
    check(DISCORD, "_https://a.example/b_", "*https://a.example/b*");
    check(TELEGRAM, "[a](javascript:b()) [c](data:,d) [e](#f) [g](h/i.c) [j](mailto:k@l.example)",
          "a c e g (h/i.c) j (k@l.example)");
}

static void test_labels_do_not_disguise(void)
{
    check(SLACK, "[https://bank.example](https://evil.example)",
          "https://bank.example (https://evil.example)");
    check(SLACK, "[bank.example](https://evil.example/a)",
          "<https://evil.example/a|bank.example> (evil.example)");
    check(SLACK, "[a.example.org](https://a.example)",
          "<https://a.example|a.example.org> (a.example)");
    check(SLACK, "[a.example/b](https://www.a.example/b)", "<https://www.a.example/b|a.example/b>");
    check(TELEGRAM, "[a](https://bank.example@evil.example)",
          "a (https://bank.example@evil.example)");
    check(DISCORD, "[a\\](b) \\[c](https://a.example)", "[a］(b) ［c](https://a.example)");
}

static void test_narrow_tables_are_aligned(void)
{
    const char *markdown =
        "| Name | Qty | Is |\n|---|--:|:-:|\n| 日本 | 3 | *y* |\n| 👨‍👩‍👧🇩🇪❤️ | 1000 |\n| e\u0301 | | yes |";
    const char *grid =
        "Name     Qty  Is\n------  ----  ---\n日本       3   y\n👨‍👩‍👧🇩🇪❤️  1000\ne\u0301             yes";
    g_autofree char *fenced = g_strconcat("```\n", grid, "\n```", NULL);
    g_autofree char *tagged = g_strconcat("<pre>", grid, "</pre>", NULL);
    check(SLACK, markdown, fenced);
    check(DISCORD, markdown, fenced);
    check(TELEGRAM, markdown, tagged);
}

static void test_other_tables_are_records(void)
{
    g_autofree char *wide = g_strnfill(80, 'x');
    g_autofree char *markdown = g_strdup_printf("A|B\n---|---\n`a`|%s\n| |b|", wide);
    g_autofree char *records = g_strdup_printf("*A*: `a`\n*B*: %s\n\n*B*: b", wide);
    check(SLACK, markdown, records);
    check(SLACK, "A|B\n---|---\na|[b](https://a.example)", "*A*: a\n*B*: <https://a.example|b>");
    check(SLACK, "A|Unused\n---|---\nhttps://a.example|", "A\nUnused\n\n*A*: https://a.example");
}

static void test_tables_as_models_write_them(void)
{
    check(SLACK, "Here:\n| A | B |\n|-|--|\n| a | b |\n| - | - |",
          "Here:\n\n```\nA  B\n-  -\na  b\n-  -\n```");
    check(SLACK, "> Here:\n> A | B\n> :- | -\n> a | b", "> Here:\n\n```\nA  B\n-  -\na  b\n```");
    check(SLACK, "```\nHere:\nA|B\n-|-\n```", "```\nHere:\nA|B\n-|-\n```");
    check(SLACK, "    A|B\n    -|-", "```\nA|B\n-|-\n```");
}

/* render_checked() fails on a mention in either form. */
static void test_nobody_is_mentioned(void)
{
    static const char *const mentions[] = {
        "<!channel>",     "<!here|here>",      "<!subteam^S1>",
        "<@U123>",        "&lt;@123&gt;",      "<@!123>",
        "<@&123>",        "@everyone",         "@here",
        "&#64;here",      "@**here**",         "@here`a`",
        "@ev&#1;eryone",  "@&#x202E;everyone", "@someone",
        "tg://user?id=1", "<tg://user?id=1>",
    };
    static const char *const places[] = {
        "$",
        "**a**$",
        "`$`",
        "```\n$\n```",
        "```$\na",
        "# $",
        "> $",
        "[$](https://a.example)",
        "[a](https://a.example/$)",
        "[a]($)",
        "![$]($)",
        "https://a/$",
        "$|b\n---|---\n$|$",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mentions) * G_N_ELEMENTS(places); i++) {
        g_autoptr(GString) markdown = g_string_new(places[i % G_N_ELEMENTS(places)]);
        g_string_replace(markdown, "$", mentions[i / G_N_ELEMENTS(places)], 0);
        for (size_t j = 0; j < G_N_ELEMENTS(readers); j++) {
            g_autoptr(GPtrArray) parts = render_checked(&readers[j], markdown->str);
            g_assert_cmpuint(parts->len, ==, 1);
        }
    }
    check(DISCORD, "@&#x202E;everyone", "@¦everyone");
    check(TELEGRAM, "@\u030Abob", "@¦\u030Abob");
}

static void test_code_and_addresses_can_be_copied(void)
{
    check(SLACK, "`@channel_id` a@b.example", "`@channel_id` a@b.example");
    check(DISCORD, "`@Override` a@b.example", "`@Override` a@b.example");
    check(TELEGRAM, "`@Override` a@b.example", "<code>@Override</code> a@b.example");
}

static void test_literal_text(void)
{
    const char *text = " # *a* [b](c) &amp; <d> \\\n\n    - `e`\n1. | f | \n---|---\n```\n===";
    g_autoptr(GString) markdown = g_string_new("x");
    markdown_append_literal(markdown, text);
    g_autofree char *expected = g_strconcat("x", text, NULL);
    check_plain(TELEGRAM, markdown->str, expected);

    g_string_assign(markdown, "**");
    markdown_append_literal(markdown, "a_b* ");
    check(TELEGRAM, g_string_append(markdown, "**")->str, "<b>a_b*</b>");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/markup/styles", test_styles);
    g_test_add_func("/markup/marks-stay-where-they-are-seen", test_marks_stay_where_they_are_seen);
    g_test_add_func("/markup/blocks", test_blocks);
    g_test_add_func("/markup/code-blocks", test_code_blocks);
    g_test_add_func("/markup/text-stays-text", test_text_stays_text);
    g_test_add_func("/markup/nothing-to-show", test_nothing_to_show);
    g_test_add_func("/markup/links", test_links);
    g_test_add_func("/markup/labels-do-not-disguise", test_labels_do_not_disguise);
    g_test_add_func("/markup/narrow-tables-are-aligned", test_narrow_tables_are_aligned);
    g_test_add_func("/markup/other-tables-are-records", test_other_tables_are_records);
    g_test_add_func("/markup/tables-as-models-write-them", test_tables_as_models_write_them);
    g_test_add_func("/markup/nobody-is-mentioned", test_nobody_is_mentioned);
    g_test_add_func("/markup/code-and-addresses-can-be-copied",
                    test_code_and_addresses_can_be_copied);
    g_test_add_func("/markup/literal-text", test_literal_text);
    return g_test_run();
}
