#include "services/chat/cost.h"

#include <zlib.h>

enum { ROUNDS = 2000, MAX_PARTS = 6, LONGEST = 3000 };

/* Any length up to LONGEST; bytes is increased by it. */
static const char *any_text(int64_t *bytes)
{
    static char text[LONGEST + 1];
    memset(text, 'a', LONGEST);
    int length = g_test_rand_int_range(0, LONGEST >> g_test_rand_int_range(0, 11));
    *bytes += length;
    return text + LONGEST - length;
}

/* The worst tokeniser makes a token of each byte, wherever in the prompt it is. */
static void test_input_bound(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        int64_t bytes = 0;
        json_auto_t *calls = json_pack("[{ss ss ss}]", "id", any_text(&bytes), "name",
                                       any_text(&bytes), "arguments", any_text(&bytes));
        PromptMessage messages[MAX_PARTS] = { { .tool_calls = calls } };
        Prompt prompt = { .system = any_text(&bytes),
                          .messages = messages,
                          .n_messages = (size_t)g_test_rand_int_range(1, MAX_PARTS + 1),
                          .n_tools = (size_t)g_test_rand_int_range(0, 4) };
        for (size_t i = 0; i < prompt.n_messages; i++) {
            messages[i].text = any_text(&bytes);
            messages[i].replay = g_test_rand_bit() ? any_text(&bytes) : NULL;
            messages[i].call_id = g_test_rand_bit() ? any_text(&bytes) : NULL;
        }
        const PromptLimits limits = {
            .tool_bytes = (int64_t)prompt.n_tools * g_test_rand_int_range(1, LONGEST),
            .counted_input = g_test_rand_bit() ? g_test_rand_int_range(0, 100000) : 0,
        };

        int64_t most = cost_most_input(&prompt, &limits);
        g_assert_cmpint(most, >, bytes + limits.tool_bytes);
        g_assert_cmpint(most, >=, limits.counted_input);
        g_assert_cmpint(most, >=, cost_estimate_prompt(&prompt));
    }
}

static int64_t most_with_file(const char *media_type, size_t size, int64_t context_tokens)
{
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_malloc0(size), size);
    const PromptFile file = { "name", media_type, bytes };
    const PromptMessage message = { .text = "", .files = &file, .n_files = 1 };
    const Prompt prompt = { .system = "", .messages = &message, .n_messages = 1 };
    return cost_most_input(&prompt, &(PromptLimits){ .context_tokens = context_tokens });
}

static void test_files(void)
{
    g_assert_cmpint(most_with_file("image/png", 100, 0), >, 48169);
    g_assert_cmpint(most_with_file("image/png", 1000000, 0), <, 60000);
    g_assert_cmpint(most_with_file("application/pdf", 1000000, 0), >, 1000000);
    g_assert_cmpint(most_with_file("application/pdf", 1000000, 200000), >, 200000);
    g_assert_cmpint(most_with_file("application/pdf", 1000000, 200000), <, 300000);
}

static int64_t most_with_pdf(const GString *pdf)
{
    g_autoptr(GBytes) bytes = g_bytes_new(pdf->str, pdf->len);
    const PromptFile file = { "name", "application/pdf", bytes };
    const PromptMessage message = { .text = "", .files = &file, .n_files = 1 };
    const Prompt prompt = { .system = "", .messages = &message, .n_messages = 1 };
    return cost_most_input(&prompt, &(PromptLimits){ .context_tokens = 900000 });
}

static void test_pages(void)
{
    g_autoptr(GString) pdf = g_string_new("%PDF-1.5 <</Type/Pages/Count 1>> <</Type /Page>>");
    g_assert_cmpint(most_with_pdf(pdf), <, 60000);

    g_autoptr(GString) pages = g_string_new(NULL);
    for (int i = 0; i < 60; i++)
        g_string_append(pages, "<</Type/Page/Parent 1 0 R>>");
    char packed[200];
    uLongf size = sizeof packed;
    g_assert_cmpint(compress((Bytef *)packed, &size, (Bytef *)pages->str, pages->len), ==, Z_OK);
    g_string_append(pdf, "<</Type/ObjStm/Filter/FlateDecode>>stream\r\n");
    g_string_append_len(pdf, packed, (gssize)size);
    g_assert_cmpint(most_with_pdf(pdf), >, 480000);
    g_assert_cmpint(most_with_pdf(pdf), <, 600000);

    g_string_append(pdf, "<</Type/ObjStm>>stream\nencrypted");
    g_assert_cmpint(most_with_pdf(pdf), >, 900000);
    g_assert_cmpint(most_with_pdf(g_string_assign(pdf, "<</Type/Page>> <</Count 50>>")), >, 400000);
}

static int64_t most_output(int64_t own_limit, PromptLimits limits)
{
    return cost_most_output(own_limit, 0, &limits);
}

static void test_output_limit(void)
{
    g_assert_cmpint(most_output(0, (PromptLimits){ 0 }), ==, 8192);
    g_assert_cmpint(most_output(0, (PromptLimits){ .model_max_output = 4096 }), ==, 4096);
    g_assert_cmpint(most_output(0, (PromptLimits){ .model_max_output = 128000 }), ==, 32000);
    g_assert_cmpint(most_output(50000, (PromptLimits){ 0 }), ==, 50000);
    /* The Responses format raises a smaller limit to this, so this much must be reserved. */
    g_assert_cmpint(most_output(1, (PromptLimits){ 0 }), ==, 16);

    for (int round = 0; round < ROUNDS; round++) {
        int window = g_test_rand_int_range(1000, 300000);
        const PromptLimits limits = { .context_tokens = window,
                                      .counted_input = g_test_rand_int_range(0, window * 4 / 5) };
        g_assert_cmpint(limits.counted_input + most_output(0, limits), <=, window);
    }
}

static void test_tokens_used(void)
{
    /* The prompt is about 2 tokens, and a reply that has begun is about 4, 1 of them a thought. */
    static const struct {
        Usage usage;
        bool whole, billable, has_begun;
        int64_t limit;
        Tokens tokens;
        bool estimated;
    } cases[] = {
        { { true, 9, 5, 1, 3, 2, .billed_usd = 0.25 },
          .whole = true,
          .billable = true,
          .has_begun = true,
          .tokens = { 9, 5, 1, 3, 2, 250000000 } },
        { .whole = true,
          .billable = true,
          .has_begun = true,
          .tokens = { 2, .output = 4, 1 },
          .estimated = true },
        { .billable = true,
          .has_begun = true,
          .limit = 3,
          .tokens = { 2, .output = 3, 1 },
          .estimated = true },
        { .billable = true, .tokens.input = 2, .estimated = true },
        { .billable = false },
        { { true, 9, .output_tokens = 1 },
          .has_begun = true,
          .tokens = { 9, .output = 4, 1 },
          .estimated = true },
        { { true, 9, .output_tokens = 1, .is_early = true },
          .tokens = { 9, .output = 1 },
          .estimated = true },
        { { true, 9, .output_tokens = 50 }, .has_begun = true, .tokens = { 9, .output = 50 } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Prompt prompt = { .system = "12345678", .max_output_tokens = cases[i].limit };
        g_autoptr(Reply) reply = reply_new();
        reply->usage = cases[i].usage;
        reply->billable = cases[i].billable;
        g_string_assign(reply->text, cases[i].has_begun ? "123456789" : "");
        g_string_assign(reply->reasoning, cases[i].has_begun ? "1234" : "");

        bool estimated = !cases[i].estimated;
        const Tokens tokens = cost_tokens_used(&prompt, reply, cases[i].whole, &estimated);
        g_assert_cmpmem(&tokens, sizeof tokens, &cases[i].tokens, sizeof tokens);
        g_assert_cmpint(estimated, ==, cases[i].estimated);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cost/input-bound-covers-every-byte", test_input_bound);
    g_test_add_func("/cost/input-bound-covers-files", test_files);
    g_test_add_func("/cost/output-limit-fits-the-model", test_output_limit);
    g_test_add_func("/cost/counts-are-believed-or-estimated", test_tokens_used);
    g_test_add_func("/cost/pages", test_pages);
    return g_test_run();
}
