#include "services/missions/swarms/mentions.h"

/* The messages as "to=text", between bars. */
static char *parsed(const char *reply)
{
    g_autoptr(GArray) mentions = mentions_parse(reply);
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        g_string_append_printf(out, "%s=%s|", mention->to, mention->text);
    }
    return g_string_free(out, false);
}

/* Each is whole lines, and leaves nothing open. */
static const struct {
    const char *reply;
    const char *messages;
} pieces[] = {
    { "@b: hello", "b=hello|" },
    { "  @all:  hello, ünïcode \r", "all=hello, ünïcode|" },
    { "Done. @writer_2: ask @c: about `it`", "writer_2=ask @c: about `it`|" },
    { "- **@b:** one\n1. **@c**: two", "b=one|c=two|" },
    { "@b:", "b=|" },
    { "A 5\" nail. @b: take it", "b=take it|" },
    { "`a` and \"b\" @c: after", "c=after|" },
    { "```x``` @c: inline, not a fence", "c=inline, not a fence|" },
    { "<<SWARM_MSG:TO=b:START>>\none\n\n@c: two\n```\n<<SWARM_MSG:END>>",
      "b=one\n\n@c: two\n```|" },
    { "So: <<SWARM_MSG:BROADCAST:START>>hi<<SWARM_MSG:END>> @b: too", "all=hi|b=too|" },
    { "", "" },
    { "Write to ann@example: or @b about it, @9: no, @: no", "" },
    { "> @b: quoted\n  >> @c: twice\n- > @d: listed", "" },
    { "Use `@b: text` or `` ` @b: text``.", "" },
    { "It said \"go @b: now\" and “go @c: now”.", "" },
    { "```\n@b: code\n~~~\n``` not the end\n@b: code\n```", "" },
    { "1. ````md\n   ```\n   @b: code\n   ```\n   @b: code\n   ````\r", "" },
    { "~~~\n<<SWARM_MSG:TO=b:START>>\nx\n<<SWARM_MSG:END>>\n~~~", "" },
    { "<<SWARM_MSG:TO=:START>> <<SWARM_MSG:TO=b>> <<SWARM_MSG:END>>", "" },
};

static void test_each_form(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        g_autofree char *messages = parsed(pieces[i].reply);
        g_assert_cmpstr(messages, ==, pieces[i].messages);
    }
}

static void test_what_is_left_open_runs_to_the_end(void)
{
    g_autofree char *block = parsed("<<SWARM_MSG:TO=b:START>>\ncut\nshort");
    g_assert_cmpstr(block, ==, "b=cut\nshort|");
    g_autofree char *fence = parsed("@a: 1\n```\n@b: 2");
    g_assert_cmpstr(fence, ==, "a=1|");
}

static void append_piece(GString *reply, GString *expected)
{
    int index = g_test_rand_int_range(0, G_N_ELEMENTS(pieces));
    const char *text = pieces[index].reply;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autofree char *quoted = g_strjoinv("\n> ", lines);
    switch (g_test_rand_int_range(0, 3)) {
    case 0:
        g_string_append_printf(reply, "> %s\n", quoted);
        break;
    case 1:
        g_string_append_printf(reply, "``````\n%s\n``````\n", text);
        break;
    default:
        g_string_append_printf(reply, "%s\n", text);
        g_string_append(expected, pieces[index].messages);
    }
}

static void test_any_mixture_sends_just_what_is_neither_quoted_nor_fenced(void)
{
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) reply = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int left = g_test_rand_int_range(0, 12); left > 0; left--)
            append_piece(reply, expected);
        g_autofree char *messages = parsed(reply->str);
        g_assert_cmpstr(messages, ==, expected->str);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mentions/each-form", test_each_form);
    g_test_add_func("/mentions/what-is-left-open-runs-to-the-end",
                    test_what_is_left_open_runs_to_the_end);
    g_test_add_func("/mentions/any-mixture-sends-just-what-is-neither-quoted-nor-fenced",
                    test_any_mixture_sends_just_what_is_neither_quoted_nor_fenced);
    return g_test_run();
}
