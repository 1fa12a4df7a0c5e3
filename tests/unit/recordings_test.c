/* Replays responses recorded from real providers, which are not part of this repository: they are
 * read from $COVEY_STREAMS or ../shared/streams, and the test is skipped without them.
 *
 * The expected results were worked out from the recordings' JSON without Covey's parser.
 */
#include "services/chat/model/failure.h"
#include "tests/unit/model_support.h"

enum { DIGEST_LENGTH = 12, ROUNDS = 12, OTHER_FORMAT = -2 };

/* Texts are given as the start of their SHA-256, or NULL if empty: calls as describe_calls()
 * writes them, and replay as canonical() does. */
typedef struct {
    const char *file;
    const char *kind;
    int outcome;
    const char *text;
    const char *reasoning;
    const char *calls;
    const char *replay;
    int64_t usage[4];
} Recording;

static const Recording recordings[] = {
    { "anthropic-cache-server-tool.jsonl",
      "anthropic",
      REPLIED,
      "963c1dfa0c89",
      NULL,
      NULL,
      NULL,
      { 9632, 6289, 3337, 198 } },
    { "anthropic-redacted-thinking.sse",
      "anthropic",
      REPLIED,
      "33e0d169251b",
      NULL,
      NULL,
      "3822fb66a28b",
      { 92, 0, 0, 189 } },
    { "anthropic-text.sse",
      "anthropic",
      REPLIED,
      "ad53e8806d17",
      NULL,
      NULL,
      NULL,
      { 15, 0, 0, 9 } },
    { "anthropic-thinking.sse",
      "anthropic",
      REPLIED,
      "1b0c432c3a48",
      "18c2c6e0236d",
      NULL,
      "19c4577101e0",
      { 43, 0, 0, 282 } },
    { "anthropic-tool-call.sse",
      "anthropic",
      REPLIED,
      NULL,
      NULL,
      "a0a47bf8c883",
      NULL,
      { 633, 0, 0, 75 } },
    { "anthropic-tool-no-args.jsonl",
      "anthropic",
      REPLIED,
      "54fc8410f77c",
      NULL,
      "77418217b707",
      NULL,
      { 565, 0, 0, 48 } },
    { "azure-chat-empty-first-chunk.jsonl",
      "openai-compatible",
      REPLIED,
      "53f836c9fbda",
      NULL,
      NULL,
      NULL,
      { 15, 0, 0, 78 } },
    { "compat-tool-index-from-1.sse",
      "openai-compatible",
      REPLIED,
      "3f1e3d85c76a",
      NULL,
      "991eeb170323",
      NULL,
      { 0, 0, 0, 0 } },
    { "deepseek-reasoning-tool-call.jsonl",
      "openai-compatible",
      REPLIED,
      NULL,
      "e9e5190a993c",
      "d05f0f403d2a",
      "c5d652214414",
      { 339, 320, 0, 83 } },
    { "gemini-compat-empty-tool-id.json",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "b5cc01fbbbbb",
      "829fd9ee54fa",
      { 35, 0, 0, 74 } },
    { "groq-error-in-stream.sse",
      "openai-compatible",
      MODEL_ERROR_TRANSIENT,
      NULL,
      "42abcfd444c1",
      NULL,
      NULL,
      { 0, 0, 0, 0 } },
    { "groq-tool-call.jsonl",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "de0b4463293a",
      NULL,
      { 210, 0, 0, 15 } },
    { "lmstudio-responses-tool-call.jsonl",
      "openai",
      REPLIED,
      "04ed194b7d36",
      "ea86985de664",
      "b26d78695f31",
      "6d7344687b6a",
      { 182, 2, 0, 61 } },
    { "mistral-incremental-tool-call.jsonl",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "ba308cbf99bc",
      NULL,
      { 171, 128, 0, 14 } },
    { "mistral-reasoning.jsonl",
      "openai-compatible",
      REPLIED,
      "e93dff0d1076",
      "3ee98375cfe6",
      NULL,
      "c301317423b1",
      { 10, 0, 0, 46 } },
    { "mistral-tool-call.sse",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "a0a47bf8c883",
      NULL,
      { 159, 128, 0, 28 } },
    { "ollama-reasoning-tool-call.sse",
      "openai-compatible",
      REPLIED,
      NULL,
      "4c8d5d94fa63",
      "7d7e0dc971df",
      "811f2001edc6",
      { 195, 0, 0, 140 } },
    { "openai-chat-parallel-tools.sse",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "e8c63da25bc9",
      NULL,
      { 364, 0, 0, 40 } },
    { "openai-chat-text.sse",
      "openai-compatible",
      REPLIED,
      "6d6d6474ad3b",
      NULL,
      NULL,
      NULL,
      { 78, 0, 0, 9 } },
    { "openai-chat-tool-call.sse",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "12c50a698897",
      NULL,
      { 53, 0, 0, 15 } },
    { "openai-responses-quota-error.jsonl",
      "openai",
      MODEL_ERROR_REFUSED,
      NULL,
      NULL,
      NULL,
      NULL,
      { 0, 0, 0, 0 } },
    { "openai-responses-reasoning.jsonl",
      "openai",
      REPLIED,
      NULL,
      "e8c4cd892aec",
      "478fd9361620",
      "f90f7bdb0793",
      { 134, 0, 0, 28 } },
    { "openai-responses-text.sse",
      "openai",
      REPLIED,
      "a1b7eb2ee7a6",
      NULL,
      NULL,
      NULL,
      { 278, 0, 0, 9 } },
    { "openai-responses-tool-call.sse",
      "openai",
      REPLIED,
      NULL,
      NULL,
      "755bb6d70a97",
      NULL,
      { 255, 0, 0, 16 } },
    { "openrouter-encrypted-reasoning.sse",
      "openai-compatible",
      REPLIED,
      "863c7d8a882d",
      NULL,
      NULL,
      "a45d681ab772",
      { 9, 0, 0, 104 } },
    { "openrouter-error-in-stream.sse",
      "openai-compatible",
      MODEL_ERROR_REJECTED,
      NULL,
      "2366fab4e65d",
      NULL,
      NULL,
      { 43, 0, 0, 10 } },
    { "openrouter-reasoning-tool-call.sse",
      "openai-compatible",
      REPLIED,
      NULL,
      "970213029047",
      "468d6636145a",
      "dc8603b9cb66",
      { 626, 0, 0, 106 } },
    { "qwen-tool-call-empty-id.jsonl",
      "openai-compatible",
      REPLIED,
      NULL,
      NULL,
      "d05f0f403d2a",
      NULL,
      { 295, 0, 0, 22 } },
    { "vllm-text.sse",
      "openai-compatible",
      REPLIED,
      "43f0c4c6d14f",
      NULL,
      NULL,
      NULL,
      { 46, 0, 0, 14 } },
    { "xai-tool-call.jsonl",
      "openai-compatible",
      REPLIED,
      NULL,
      "63295441958c",
      "b26d78695f31",
      "bd6f74077c14",
      { 291, 290, 0, 222 } },
    { "context-400-anthropic.json", "anthropic", .outcome = MODEL_ERROR_OVERFLOW },
    { "context-400-deepseek.json", "deepseek", .outcome = MODEL_ERROR_OVERFLOW },
    { "context-400-ollama-cloud.json", "ollama-cloud", .outcome = MODEL_ERROR_OVERFLOW },
    { "context-400-openai.json", "openai", .outcome = MODEL_ERROR_OVERFLOW },
    { "context-400-openrouter.json", "openrouter", .outcome = MODEL_ERROR_OVERFLOW },
    { "gemini-native-thought-signature.sse", .outcome = OTHER_FORMAT },
};

static const char *folder(void)
{
    return g_getenv("COVEY_STREAMS") ?: "../shared/streams";
}

static bool skip_without_folder(void)
{
    bool missing = !g_getenv("COVEY_STREAMS") && !g_file_test(folder(), G_FILE_TEST_IS_DIR);
    if (missing)
        g_test_skip("There are no recordings.");
    return missing;
}

/* Files of JSON lines have lost their framing. */
static char *frame(const char *lines, const char *kind)
{
    GString *stream = g_string_new(NULL);
    g_auto(GStrv) events = g_strsplit(lines, "\n", -1);
    for (char **event = events; *event; event++)
        if (**event)
            g_string_append_printf(stream, "data: %s\n\n", *event);
    if (preset_find(kind)->format == FORMAT_CHAT)
        g_string_append(stream, "data: [DONE]\n\n");
    return g_string_free(stream, false);
}

static char *load(const Recording *recording)
{
    g_autofree char *path = g_build_filename(folder(), recording->file, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_str_has_suffix(path, ".jsonl") ? frame(text, recording->kind) : g_steal_pointer(&text);
}

static void assert_digest(const char *text, const char *expected)
{
    g_autofree char *digest = NULL;
    if (text && *text) {
        digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
        digest[DIGEST_LENGTH] = '\0';
    }
    g_assert_cmpstr(digest, ==, expected);
}

static void check_stream(const Recording *recording, const char *body, GRand *random, int max_piece)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Reply) reply = decode(recording->kind, body, random, max_piece, &error);
    g_autofree char *calls = describe_calls(reply);
    g_autofree char *replay = canonical(reply->replay);

    assert_outcome(error, recording->outcome);
    assert_digest(reply->text->str, recording->text);
    assert_digest(reply->reasoning->str, recording->reasoning);
    assert_digest(calls, recording->calls);
    assert_digest(replay, recording->replay);
    assert_usage(&reply->usage, recording->usage);
}

static void check_refusal(const Recording *recording, const char *body)
{
    g_autoptr(GString) bytes = g_string_new(body);
    g_autoptr(GError) error = NULL;
    failure_from_response(&(Endpoint){ .preset = preset_find(recording->kind) }, 400, bytes,
                          &error);
    assert_outcome(error, recording->outcome);
}

static void test_recording(const void *data)
{
    const Recording *recording = data;
    if (skip_without_folder())
        return;
    g_autofree char *body = load(recording);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(recording->file));

    if (strstr(recording->file, "-400-"))
        check_refusal(recording, body);
    else
        for (int round = 0; round < ROUNDS; round++)
            check_stream(recording, body, random, 1 << round);
}

static void test_every_recording_has_an_expectation(void)
{
    if (skip_without_folder())
        return;
    g_autoptr(GDir) files = g_dir_open(folder(), 0, NULL);
    g_assert_nonnull(files);
    for (const char *file = g_dir_read_name(files); file; file = g_dir_read_name(files)) {
        bool known = g_str_has_suffix(file, ".md") || g_str_has_prefix(file, "LICENSE");
        for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++)
            known = known || g_str_equal(recordings[i].file, file);
        if (!known)
            g_test_fail_printf("%s has no expected result.", file);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        g_autofree char *name = g_strconcat("/recordings/", recordings[i].file, NULL);
        if (recordings[i].outcome != OTHER_FORMAT)
            g_test_add_data_func(name, &recordings[i], test_recording);
    }
    g_test_add_func("/recordings/every-one-has-an-expectation",
                    test_every_recording_has_an_expectation);
    return g_test_run();
}
