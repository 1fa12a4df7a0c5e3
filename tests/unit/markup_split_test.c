/* Long replies: their parts fit, close what they open, and join back into what was written. */
#include "common/text.h"
#include "tests/unit/markup_readers.h"

#include <stdlib.h>

enum { ROUNDS = 60 };

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))])

/* Caller frees. */
static char *repeat(const char *before, const char *middle, size_t times, const char *after)
{
    GString *text = g_string_new(before);
    for (size_t i = 0; i < times; i++)
        g_string_append(text, middle);
    return g_string_free(g_string_append(text, after), FALSE);
}

/* What each part shows, with a separator between them. Caller frees. */
static char *rejoin(const Reader *reader, const char *markdown, const char *separator)
{
    g_autoptr(GPtrArray) parts = render_checked(reader, markdown);
    GString *shown = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        g_string_append(shown, i > 0 ? separator : "");
        reader->read(((const Part *)parts->pdata[i])->rich, shown);
    }
    return g_string_free(shown, FALSE);
}

static void check_rejoins(const Reader *reader, const char *markdown, const char *separator,
                          const char *expected)
{
    g_autofree char *shown = rejoin(reader, markdown, separator);
    g_assert_cmpstr(shown, ==, expected);
}

static void test_clusters_are_not_cut(const void *reader)
{
    static const char *const clusters[] = { "😀",       "👨‍👩‍👧", "🇩🇪", "👍🏽",
                                            "e\u0301", "\u1112\u1161\u11AB" };
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i++) {
        g_autofree char *text = repeat("a", clusters[i], 5000, "");
        g_autofree char *shown = rejoin(reader, text, "\n");
        g_auto(GStrv) parts = g_strsplit(shown + 1, "\n", -1);
        g_assert_cmpuint(g_strv_length(parts), >, 1);
        for (char **part = parts; *part; part++)
            g_assert_cmpuint(count(*part, clusters[i]) * strlen(clusters[i]), ==, strlen(*part));
        check_rejoins(reader, text, "", text);
    }

    g_autofree char *endless = repeat("a", "\u0301", 9000, "");
    check_rejoins(reader, endless, "", endless);
}

/* Each text is only restored if it was cut at the best kind of boundary that it has. */
static void test_boundaries_are_preferred(const void *reader)
{
    g_autofree char *paragraphs = repeat("", "one two three\nfour five\nsix seven\n\n", 400, "end");
    g_autofree char *lines = repeat("", "one two three four five\n", 400, "end");
    g_autofree char *words = repeat("", "seventeen ", 1000, "end");
    check_rejoins(reader, paragraphs, "\n\n", paragraphs);
    check_rejoins(reader, lines, "\n", lines);
    check_rejoins(reader, words, " ", words);
}

static void test_fences_are_reopened(const void *reader)
{
    g_autofree char *code = repeat("", "    if (a < b && c[0]) *d = `e`;\n", 250, "}");
    g_autofree char *long_opening = repeat("```", "x", 1990, "\n");
    const char *openings[] = { "```c\n", long_opening };
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        g_autofree char *markdown = g_strconcat(openings[i], code, "\n```", NULL);
        check_rejoins(reader, markdown, "\n", code);
    }

    g_autofree char *one_line = repeat("", "a = b; ", 2000, "c");
    g_autofree char *markdown = g_strconcat("```\n", one_line, NULL);
    check_rejoins(reader, markdown, "", one_line);
}

static void check_every_part(const Dialect *dialect, const char *markdown, const char *start,
                             const char *end)
{
    g_autoptr(GPtrArray) parts = markup_render(dialect, markdown);
    g_assert_cmpuint(parts->len, >, 1);
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = parts->pdata[i];
        g_assert_true(g_str_has_prefix(part->rich, start) && g_str_has_suffix(part->rich, end));
    }
}

static void test_styles_are_reopened(void)
{
    g_autofree char *link = repeat("> **[", "word ", 2000, "word](https://a.example)**");
    check_every_part(&slack_dialect, link, "> *<https://a.example|word", "word>*");
    check_every_part(&discord_dialect, link, "> **[word", "word](https://a.example)**");
    check_every_part(&telegram_dialect, link, "<blockquote><b><a href=\"https://a.example\">word",
                     "word</a></b></blockquote>");

    g_autofree char *code = repeat("```go\n", "a()\n", 2000, "```");
    check_every_part(&discord_dialect, code, "```go\na()", "a()\n```");
}

static void test_a_full_message_is_one_part(void)
{
    static const size_t limits[G_N_ELEMENTS(readers)] = { 4000, 2000, 4096 };
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        for (size_t extra = 0; extra <= 1; extra++) {
            g_autofree char *text = g_strnfill(limits[i] + extra, 'a');
            g_autoptr(GPtrArray) parts = render_checked(&readers[i], text);
            g_assert_cmpuint(parts->len, ==, 1 + extra);
        }
    }
}

static void test_a_long_target_is_kept(const void *reader)
{
    g_autofree char *markdown = repeat("[a](https://a.example/", "b&", 3000, ")");
    g_autofree char *expected = repeat("a (https://a.example/", "b&", 3000, ")");
    check_rejoins(reader, markdown, "", expected);
}

/* Each of these would take quadratic time or memory, if it were given the chance. */
static void test_tangles_stay_in_proportion(void)
{
    enum { N = 20000 };
    static const struct {
        const char *start, *first, *middle, *second;
    } tangles[] = {
        { "", ">", "a", "\na" },
        { "", "- ", "a", "\n" },
        { "", "[", "a", "](https://a.example)" },
        { "", "*a **a ", "a", " a** a*" },
        { "", "[a]\n", "", "" },
        { "[a]: https://a.example/", "x", "\n\n", "[a] " },
        { "[a]: b '", "&a;", "'\n\n", "[a]\n\n" },
        { "", "a", "|b\n---|---\n", "a|b\n" },
        { "a|b\n", "---|", "\n", "a\n" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tangles); i++) {
        g_autofree char *half = repeat(tangles[i].start, tangles[i].first, N, tangles[i].middle);
        g_autofree char *markdown = repeat(half, tangles[i].second, N, "\n\nThe end");
        g_autoptr(GPtrArray) parts = render_checked(&readers[0], markdown);
        g_assert_cmpuint(parts->len, <=, strlen(markdown) / 500);
        g_assert_true(
            g_str_has_suffix(((const Part *)parts->pdata[parts->len - 1])->rich, "The end"));
    }

    g_autofree char *code = repeat("```\n", "a[i]\n", N, "```");
    check_every_part(&slack_dialect, code, "```\na[i]", "a[i]\n```");
}

/* The property */

typedef struct {
    GRand *random;
    GString *markdown;
    GString *shown;
} Sample;

static void add(Sample *sample, const char *markdown, const char *shown)
{
    g_string_append(sample->markdown, markdown);
    g_string_append(sample->shown, shown);
}

/* Mostly small, and now and then enough to fill several messages. */
static int some(Sample *sample, int usual, int most)
{
    return g_rand_int_range(sample->random, 1,
                            g_rand_int_range(sample->random, 0, 25) ? usual : most);
}

static void add_words(Sample *sample, bool is_literal)
{
    static const char *const words[] = {
        "word", "héllo", "日本語", "😀",      "👨‍👩‍👧",
        "a_b",  "*",     "**",     "_",      "~~",
        "`",    "```",   "\\",     "<b>",    "&amp;",
        "#",    "-",     ">",      "|",      "1.",
        "[x]",  "@here", "@bob",   "<@123>", "<!channel>",
    };
    const char *space = g_rand_int_range(sample->random, 0, 8) ? " " : "a";
    add(sample, "a", "a");
    for (int i = some(sample, 8, 1200); i > 0; i--) {
        const char *word = PICK(sample->random, words);
        if (is_literal)
            markdown_append_literal(sample->markdown, word);
        add(sample, is_literal ? "" : word, word);
        add(sample, space, space);
    }
    add(sample, "z", "z");
}

static void add_phrases(Sample *sample)
{
    static const char *const marks[] = { "", "", "**", "*", "***", "~~" };
    for (int i = some(sample, 5, 150); i > 0; i--) {
        const char *mark = PICK(sample->random, marks);
        add(sample, mark, "");
        add_words(sample, true);
        if (g_rand_boolean(sample->random))
            add(sample, " `a < *b` [c & d](https://a.example/?e&f) g", "a < *b c & d g");
        add(sample, mark, "");
        add(sample, " ", "");
    }
}

static void add_block(Sample *sample)
{
    static const struct {
        const char *markdown, *shown;
    } starts[] = {
        { "", "" },    { "## ", "" },      { "> ", "" },
        { "- ", "•" }, { "> - - ", "•◦" }, { "- [x] ", "☑" },
    };
    int kind = g_rand_int_range(sample->random, -1, G_N_ELEMENTS(starts));
    if (kind >= 0) {
        add(sample, starts[kind].markdown, starts[kind].shown);
        add_phrases(sample);
    } else {
        add(sample, "~~~~~~~~c\n", "");
        for (int i = some(sample, 10, 200); i > 0; i--) {
            add_words(sample, false);
            add(sample, "\n  ", "");
        }
        add(sample, "\n~~~~~~~~", "");
    }
    add(sample, "\n\n", "");
}

/* Leaves out what a cut may drop, and what an escape may add. */
static void squeeze(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        if (!take(&at, " ") && !take(&at, "\n") && !take(&at, ZWSP))
            *out++ = *at++;
    }
    *out = '\0';
}

static void test_parts_fit_balance_and_rejoin(const void *reader)
{
    const char *seed = g_getenv("COVEY_TEST_SEED");
    g_autoptr(GRand) random = g_rand_new_with_seed(seed ? strtoul(seed, NULL, 10) : 1);
    size_t cuts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) markdown = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        Sample sample = { random, markdown, expected };
        for (int i = g_rand_int_range(random, 1, 16); i > 0; i--)
            add_block(&sample);

        g_autofree char *shown = rejoin(reader, markdown->str, "\n\n\n");
        cuts += count(shown, "\n\n\n");
        squeeze(shown);
        squeeze(expected->str);
        g_assert_cmpstr(shown, ==, expected->str);
    }
    g_assert_cmpuint(cuts, >, ROUNDS);
}

static void add_for_each_platform(const char *name, GTestDataFunc test)
{
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        g_autofree char *path = g_strdup_printf("/split/%s/%s", name, readers[i].name);
        g_test_add_data_func(path, &readers[i], test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_for_each_platform("clusters-are-not-cut", test_clusters_are_not_cut);
    add_for_each_platform("boundaries-are-preferred", test_boundaries_are_preferred);
    add_for_each_platform("fences-are-reopened", test_fences_are_reopened);
    add_for_each_platform("a-long-target-is-kept", test_a_long_target_is_kept);
    add_for_each_platform("parts-fit-balance-and-rejoin", test_parts_fit_balance_and_rejoin);
    g_test_add_func("/split/styles-are-reopened", test_styles_are_reopened);
    g_test_add_func("/split/a-full-message-is-one-part", test_a_full_message_is_one_part);
    g_test_add_func("/split/tangles-stay-in-proportion", test_tangles_stay_in_proportion);
    return g_test_run();
}
