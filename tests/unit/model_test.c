/* Whole calls, over HTTP and to the scripted provider. */
#include "common/error.h"
#include "services/chat/model/failure.h"
#include "tests/unit/model_fake.h"

#define HELLO "data: {'choices':[{'delta':{'content':'Hello'}}]}\n\n"
#define STOP "data: {'choices':[{'delta':{},'finish_reason':'stop'}]}\n\n"
#define ERROR(status, message) #status " Error\r\n\r\n{'error':{'message':'" message "'}}"

static const PromptMessage question = { .role = PROMPT_USER, .text = "Hi" };
static const Prompt plain = { "m", .messages = &question, .n_messages = 1 };

static Reply *call(const Fake *fake, const Prompt *prompt, GError **error)
{
    Reply *reply = reply_new();
    bool ok =
        model_call(&(ModelCall){ &fake->endpoint, prompt, .silence_ms = 20000 }, reply, error);
    g_assert_cmpint(ok, ==, !*error);
    return reply;
}

static void check_call(const Fake *fake, const Prompt *prompt, int outcome, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Reply) reply = call(fake, prompt, &error);
    assert_outcome(error, outcome);
    g_assert_cmpstr(reply->text->str, ==, text);
}

static void test_each_format_has_its_path_and_headers(void)
{
    g_autoptr(Fake) chat = FAKE("vllm", FAKE_OK HELLO STOP, FAKE_OK HELLO STOP);
    check_call(chat, &plain, REPLIED, "Hello");
    fake_expect(chat, "Authorization: Bearer " FAKE_KEY "\r\n", NULL);
    chat->endpoint.api_key = NULL;
    check_call(chat, &plain, REPLIED, "Hello");
    fake_expect(chat, "POST /base/chat/completions ", "Authorization");

    g_autoptr(Fake) responses =
        FAKE("openai", FAKE_OK "data: {'type':'response.output_text.delta','delta':'Hi'}\n\n"
                               "data: {'type':'response.completed'}\n\n");
    check_call(responses, &plain, REPLIED, "Hi");
    fake_expect(responses, "POST /base/responses ", NULL);

    g_autoptr(Fake) anthropic =
        FAKE("anthropic", FAKE_OK "data: {'type':'content_block_delta','delta':{'text':'Hi'}}\n\n"
                                  "data: {'type':'message_stop'}\n\n");
    check_call(anthropic, &plain, REPLIED, "Hi");
    fake_expect(anthropic, "x-api-key: " FAKE_KEY "\r\nanthropic-version: 2026-10-21\r\n",
                "Authorization");
}

static void test_only_a_proper_end_is_a_reply(void)
{
    g_autoptr(Fake) fake =
        FAKE("vllm", FAKE_OK HELLO, "200 OK\r\nContent-Length: 999\r\n\r\n" HELLO,
             "200 OK\r\nContent-Length: 999\r\n\r\n" HELLO STOP,
             FAKE_OK HELLO STOP "data: [DONE]\n\n" FAKE_HOLD);
    check_call(fake, &plain, MODEL_ERROR_TRANSIENT, "Hello");
    check_call(fake, &plain, MODEL_ERROR_TRANSIENT, "Hello");
    check_call(fake, &plain, REPLIED, "Hello");
    check_call(fake, &plain, REPLIED, "Hello");
}

static void test_silence_fails(void)
{
    g_autoptr(Fake) fake = FAKE("vllm", FAKE_OK HELLO FAKE_HOLD);
    g_autoptr(Reply) reply = reply_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(
        model_call(&(ModelCall){ &fake->endpoint, &plain, .silence_ms = 200 }, reply, &error));
    assert_outcome(error, MODEL_ERROR_TRANSIENT);
    assert_mentions(error->message, "Nothing arrived");
}

static void cancel_on_text(const Reply *reply, void *cancel)
{
    if (reply->text->len > 0)
        cancel_trigger(cancel);
}

static void check_cancel(const Endpoint *endpoint, const char *text)
{
    g_auto(Cancel) cancel = { 0 };
    g_autoptr(Reply) reply = reply_new();
    g_autoptr(GError) error = NULL;
    const ModelCall cancelled = {
        endpoint, &plain, &cancel, .silence_ms = 20000, .progress = cancel_on_text, .data = &cancel
    };
    g_assert_false(model_call(&cancelled, reply, &error));
    g_assert_error(error, APP_ERROR, APP_ERROR_CANCELLED);
    g_assert_cmpstr(reply->text->str, ==, text);
}

static void test_cancel_keeps_the_text_so_far(void)
{
    g_autoptr(Fake) fake = FAKE("vllm", FAKE_OK HELLO FAKE_HOLD);
    check_cancel(&fake->endpoint, "Hello");
    check_cancel(&(Endpoint){ .preset = preset_find("scripted") }, "Hello!");
}

static void test_failures_are_told_apart(void)
{
    static const struct {
        const char *response;
        ModelError code;
        const char *message;
        int64_t retry_after_ms;
    } cases[] = {
        { ERROR(401, "Bad key " FAKE_KEY), MODEL_ERROR_REFUSED, "(HTTP 401: Bad key [key])", 0 },
        { "400 Bad\r\n\r\n[{'error':{'message':'API key not valid.'}}]", MODEL_ERROR_REFUSED,
          "API key", 0 },
        { ERROR(402, "Pay"), MODEL_ERROR_REFUSED, "out of credit", 0 },
        { "429 Busy\r\n\r\n{'error':{'code':'insufficient_quota'}}", MODEL_ERROR_REFUSED,
          "out of credit", 0 },
        { ERROR(400, "You have reached your specified API usage limits."), MODEL_ERROR_REFUSED,
          "spending limit", 0 },
        { ERROR(400, "User location is not supported for the API use."), MODEL_ERROR_REFUSED,
          "denied", 0 },
        { "400 Bad\r\n\r\n{'error':{'code':'tool_use_failed'}}", MODEL_ERROR_TRANSIENT, "tool call",
          0 },
        { ERROR(400, "input length and `max_tokens` exceed context limit"), MODEL_ERROR_OVERFLOW,
          "too long", 0 },
        { ERROR(422, "`inputs` tokens + `max_new_tokens` must be <= 4097"), MODEL_ERROR_OVERFLOW,
          "too long", 0 },
        /* Together, LM Studio and vLLM */
        { ERROR(403, "Input tokens + `max_tokens` must be less than the context length"),
          MODEL_ERROR_OVERFLOW, "too long", 0 },
        { "400 Bad\r\n\r\n{'error':'Try to load the model with a larger context length'}",
          MODEL_ERROR_OVERFLOW, "too long", 0 },
        { "400 Bad\r\n\r\n{'error':'Cannot truncate prompt with n_keep (9) >= n_ctx (8)'}",
          MODEL_ERROR_OVERFLOW, "too long", 0 },
        { ERROR(400, "The prompt is longer than the maximum model length of 8."),
          MODEL_ERROR_OVERFLOW, "too long", 0 },
        { ERROR(400, "However, the context length is only 8 tokens"), MODEL_ERROR_OVERFLOW,
          "too long", 0 },
        /* Requesty and OpenRouter */
        { ERROR(412, "Monthly limit"), MODEL_ERROR_REFUSED, "spending limit", 0 },
        { "400 Bad\r\n\r\n{'error':{'code':400,'metadata':{'error_type':'context_length_exceeded'}}}",
          MODEL_ERROR_OVERFLOW, "too long", 0 },
        { ERROR(403, "m requires moderation on H. Your input was flagged."), MODEL_ERROR_REJECTED,
          "content rules", 0 },
        { ERROR(403, "Request blocked: a pattern"), MODEL_ERROR_REJECTED, "content rules", 0 },
        { ERROR(403, "Only management keys"), MODEL_ERROR_REFUSED, "denied", 0 },
        { "404 No\r\n\r\nNot here", MODEL_ERROR_REFUSED, "Not here", 0 },
        { "301 Moved\r\n\r\n", MODEL_ERROR_REFUSED, "redirects", 0 },
        { "400 Bad\r\n\r\n{'error':{'type':'exceed_context_size_error'}}", MODEL_ERROR_OVERFLOW,
          "too long", 0 },
        { ERROR(500, "image input is not supported"), MODEL_ERROR_REJECTED, "attachment", 0 },
        { "413 Big\r\n\r\n", MODEL_ERROR_OVERFLOW, "too long", 0 },
        { "422 Bad\r\n\r\n{'detail':[{'msg':'No images'}]}", MODEL_ERROR_REJECTED, "No images", 0 },
        { "400 Bad\r\n\r\n{'error':{'message':'Upstream','metadata':{'raw':'Odd'}}}",
          MODEL_ERROR_REJECTED, "Upstream: Odd", 0 },
        { "502 Bad\r\n\r\n<html><TITLE>Gateway\ndown</TITLE><p>Long", MODEL_ERROR_TRANSIENT,
          "(HTTP 502: Gateway down)", 0 },
        { ERROR(529, "a\xFF\\u0000"), MODEL_ERROR_TRANSIENT, "a\uFFFD\uFFFD", 0 },
        { "429 Busy\r\nRetry-After: 7\r\n\r\n", MODEL_ERROR_TRANSIENT, "rate limit", 7000 },
        { "429 Busy\r\nRetry-After: 7\r\nretry-after-ms: 250.5\r\n\r\n", MODEL_ERROR_TRANSIENT,
          "429", 250 },
        { "503 Busy\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n\r\n", MODEL_ERROR_TRANSIENT,
          "503", 86400000 },
        { "503 Busy\r\nRetry-After: Sat, 01 Jan 2000 00:00:00 GMT\r\n\r\n", MODEL_ERROR_TRANSIENT,
          "503", 0 },
        { "503 Busy\r\nRetry-After: nan\r\n\r\n", MODEL_ERROR_TRANSIENT, "503", 0 },
        { "500 Fault\r\nx-should-retry: false\r\n\r\n", MODEL_ERROR_REFUSED, "500", 0 },
        { "400 Bad\r\nx-should-retry: true\r\n\r\n", MODEL_ERROR_TRANSIENT, "400", 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Fake) fake = FAKE("vllm", cases[i].response);
        g_autoptr(GError) error = NULL;
        g_autoptr(Reply) reply = call(fake, &plain, &error);
        assert_mentions(error->message, cases[i].message);
        assert_outcome(error, (int)cases[i].code);
        g_assert_cmpint(reply->retry_after_ms, ==, cases[i].retry_after_ms);
    }
}

static void test_a_cut_message_is_valid_and_keeps_no_part_of_the_key(void)
{
    for (size_t padding = 270; padding < 310; padding++) {
        g_autofree char *start = g_strnfill(padding, '.');
        g_autoptr(GString) body = g_string_new(start);
        g_string_append_printf(body, "日本%s%s", FAKE_KEY, start);

        g_autoptr(GError) error = NULL;
        failure_from_response(&(Endpoint){ .api_key = FAKE_KEY }, 500, body, &error);
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        g_assert_cmpuint(strlen(error->message), <, 450);
        g_assert_null(strstr(error->message, "sk-"));
    }
}

static void test_unusable_endpoints_get_no_request(void)
{
    g_autoptr(Fake) fake = FAKE("vllm", FAKE_OK HELLO STOP);
    fake->endpoint.api_key = "a\r\nX-Other: b";
    check_call(fake, &plain, MODEL_ERROR_REFUSED, "");
    fake->endpoint.api_key = NULL;
    fake->endpoint.public_only = true;
    check_call(fake, &plain, MODEL_ERROR_REFUSED, "");
    g_assert_cmpint(g_async_queue_length(fake->requests), ==, 0);
}

static void test_rejected_extras_are_left_out(void)
{
    const PromptMessage messages[] = {
        question, { PROMPT_ASSISTANT, "a", .replay = "{\"reasoning\":\"kept\"}" }, question
    };
    const Prompt prompt = { "m", NULL, messages, 3, .max_output_tokens = 9, .effort = "low" };
    g_autoptr(Fake) fake =
        FAKE("vllm", ERROR(400, "reasoning_effort is not supported"),
             ERROR(422, "Unknown: stream_options"), ERROR(400, "Use max_completion_tokens"),
             ERROR(400, "Unknown: reasoning"), FAKE_OK HELLO STOP);
    check_call(fake, &prompt, REPLIED, "Hello");
    fake_expect(fake, "reasoning_effort", NULL);
    fake_expect(fake, "stream_options", "reasoning_effort");
    fake_expect(fake, "\"max_tokens\":9", "stream_options");
    fake_expect(fake, "kept", "max_tokens");
    fake_expect(fake, "\"max_completion_tokens\":9", "kept");
}

/* Otherwise one image would fail every later turn of a chat that moves to a model without vision.
 */
static void test_only_earlier_files_are_left_out(void)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static("PNG", 3);
    const PromptMessage shown = { PROMPT_USER, "See", &(PromptFile){ "a.png", "image/png", bytes },
                                  .n_files = 1 };
    const PromptMessage messages[] = { shown, { PROMPT_ASSISTANT, .text = "A cat" }, question };
    const char *refusal = ERROR(500, "image input is not supported");
    g_autoptr(Fake) fake = FAKE("vllm", refusal, FAKE_OK HELLO STOP, refusal);

    check_call(fake, &(Prompt){ "m", .messages = messages, .n_messages = 3 }, REPLIED, "Hello");
    fake_expect(fake, "image_url", NULL);
    fake_expect(fake, "The file is left out", "image_url");
    check_call(fake, &(Prompt){ "m", .messages = messages, .n_messages = 1 }, MODEL_ERROR_REJECTED,
               "");
}

static void test_an_earlier_pdf_is_left_out(void)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static("PDF", 3);
    const PromptMessage shown = { PROMPT_USER, "See",
                                  &(PromptFile){ "a", "application/pdf", bytes }, .n_files = 1 };
    const PromptMessage messages[] = { shown, { PROMPT_ASSISTANT, .text = "A bill" }, question };
    g_autoptr(Fake) fake =
        FAKE("llamacpp", ERROR(400, "unsupported content[].type"), FAKE_OK HELLO STOP);
    check_call(fake, &(Prompt){ "m", .messages = messages, .n_messages = 3 }, REPLIED, "Hello");
}

static void test_files_outlast_other_failures(void)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static("PNG", 3);
    const PromptMessage shown = { PROMPT_USER, "See", &(PromptFile){ "a.png", "image/png", bytes },
                                  .n_files = 1 };
    const PromptMessage later[] = { shown, { PROMPT_ASSISTANT, .text = "A cat" }, question };
    g_autoptr(Fake) fake = FAKE("vllm", ERROR(429, "Too many images"), ERROR(503, "No pdf worker"),
                                ERROR(400, "tool_use_failed: open a.pdf"), ERROR(400, "Bad image"),
                                FAKE_OK HELLO STOP);
    for (int i = 0; i < 3; i++)
        check_call(fake, &(Prompt){ "m", .messages = later, .n_messages = 3 },
                   MODEL_ERROR_TRANSIENT, "");

    json_auto_t *calls = json_pack("[{ss ss ss}]", "id", "c", "name", "look", "arguments", "{}");
    const PromptMessage midway[] = { shown,
                                     { PROMPT_ASSISTANT, "", .tool_calls = calls },
                                     { PROMPT_TOOL, "Seen", .call_id = "c" } };
    check_call(fake, &(Prompt){ "m", .messages = midway, .n_messages = 3 }, MODEL_ERROR_REJECTED,
               "");
}

static void test_an_extra_is_left_out_only_once(void)
{
    g_autoptr(Fake) fake = FAKE("vllm", ERROR(400, "stream_options"), ERROR(400, "stream_options"),
                                FAKE_OK HELLO STOP);
    check_call(fake, &plain, MODEL_ERROR_REJECTED, "");
    g_assert_cmpint(g_async_queue_length(fake->requests), ==, 2);
}

static Reply *rehearse(const char *said, int outcome)
{
    const PromptMessage message = { .role = PROMPT_USER, .text = said };
    const Fake scripted = { .endpoint.preset = preset_find("scripted") };
    g_autoptr(GError) error = NULL;
    Reply *reply =
        call(&scripted, &(Prompt){ "scripted", .messages = &message, .n_messages = 1 }, &error);
    assert_outcome(error, outcome);
    return reply;
}

static void test_the_script_follows_cues(void)
{
    g_autoptr(Reply) tour = rehearse("I failed to decode this", REPLIED);
    assert_mentions(tour->text->str, "not a model");
    g_assert_cmpuint(tour->reasoning->len, >, 0);

    g_autoptr(Reply) broken = rehearse("Please FAIL.", MODEL_ERROR_REFUSED);
    assert_mentions(broken->text->str, "break off");
    g_autoptr(Reply) busy = rehearse("busy", MODEL_ERROR_TRANSIENT);
    g_assert_cmpint(busy->retry_after_ms, >, 0);
    g_autoptr(Reply) silent = rehearse("silent", REPLIED);
    g_assert_cmpstr(silent->text->str, ==, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/model/each-format-has-its-path-and-headers",
                    test_each_format_has_its_path_and_headers);
    g_test_add_func("/model/only-a-proper-end-is-a-reply", test_only_a_proper_end_is_a_reply);
    g_test_add_func("/model/silence-fails", test_silence_fails);
    g_test_add_func("/model/cancel-keeps-the-text-so-far", test_cancel_keeps_the_text_so_far);
    g_test_add_func("/model/failures-are-told-apart", test_failures_are_told_apart);
    g_test_add_func("/model/a-cut-message-is-valid-and-keeps-no-part-of-the-key",
                    test_a_cut_message_is_valid_and_keeps_no_part_of_the_key);
    g_test_add_func("/model/unusable-endpoints-get-no-request",
                    test_unusable_endpoints_get_no_request);
    g_test_add_func("/model/rejected-extras-are-left-out", test_rejected_extras_are_left_out);
    g_test_add_func("/model/only-earlier-files-are-left-out", test_only_earlier_files_are_left_out);
    g_test_add_func("/model/an-extra-is-left-out-only-once", test_an_extra_is_left_out_only_once);
    g_test_add_func("/model/the-script-follows-cues", test_the_script_follows_cues);
    g_test_add_func("/model/an-earlier-pdf-is-left-out", test_an_earlier_pdf_is_left_out);
    g_test_add_func("/model/files-outlast-other-failures", test_files_outlast_other_failures);
    return g_test_run();
}
