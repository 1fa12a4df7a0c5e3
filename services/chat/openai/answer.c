#include "services/chat/openai/answer.h"

#include "common/api/request.h"
#include "common/cancel.h"
#include "common/settings.h"
#include "services/chat/live/frames.h"

#define BETWEEN_REPLIES "\n\n"

typedef struct {
    Id run;
    json_t *envelope; /* the members that every object of the response has */
    bool streams;
    bool wants_usage;
    bool begun; /* the head is put off until then, so an early failure has a status of its own */
    int64_t quiet_until;
    bool sent_role;
    bool sent_text; /* of the reply that is being written */
    bool sent_reasoning;
    bool mutes_reasoning; /* it is being thought again */
    GString *text;        /* of the replies so far: a run with tools has several */
    json_t *reply;        /* the last of them */
} Answer;

void *answer_new(const Id *run, const json_t *request)
{
    Answer *answer = g_new0(Answer, 1);
    answer->run = *run;
    answer->text = g_string_new(NULL);
    answer->streams = json_get_bool(request, "stream");
    answer->wants_usage =
        json_get_bool(json_object_get(request, "stream_options"), "include_usage");
    answer->quiet_until = time_after_ms(settings.keepalive_ms / 3);
    answer->envelope = json_pack("{s:s+, s:s, s:I, s:s}", "id", "chatcmpl-", run->text, "object",
                                 answer->streams ? "chat.completion.chunk" : "chat.completion",
                                 "created", (json_int_t)(g_get_real_time() / G_USEC_PER_SEC),
                                 "model", json_get_text(request, "model"));
    return answer;
}

static void answer_free(void *data)
{
    Answer *answer = data;
    json_decref(answer->envelope);
    json_decref(answer->reply);
    g_string_free(answer->text, true);
    g_free(answer);
}

json_t *answer_error(const GError *error, int *status)
{
    *status = error_is(error, APP_ERROR_INVALID) ? 400 : error_status(error);
    const char *type = *status >= 500 ? "server_error" : "invalid_request_error";
    const char *code = NULL;
    /* OpenAI's own name for it, without the 429 that its clients would retry. */
    if (error_budget_refusal(error))
        type = code = "insufficient_quota";
    else if (*status == 401)
        code = "invalid_api_key";
    else if (error_is(error, APP_ERROR_NOT_FOUND) && strstr(error->message, WHAT_MODEL))
        code = "model_not_found";
    return json_pack("{s:{s:s, s:s, s:n, s:s?}}", "error", "message", error_detail(error), "type",
                     type, "param", "code", code);
}

/* The message is stored and Covey has done its own retrying: an SDK's would ask it twice. */
static void write_whole(Stream *stream, int status, const json_t *body)
{
    g_autoptr(GString) response = g_string_new(NULL);
    response_begin(response, status, "application/json");
    g_string_append(response, "X-Should-Retry: false\r\n\r\n");
    json_append(response, body);
    stream_write(stream, response);
}

static void write_error(Stream *stream, const GError *error, void *data)
{
    const Answer *answer = data;
    int status = 0;
    json_auto_t *body = answer_error(error, &status);
    if (answer->begun)
        frames_event(stream, NULL, NULL, body);
    else
        write_whole(stream, status, body);
}

static bool end_in_error(Stream *stream, Answer *answer, AppError code, const char *message)
{
    g_autoptr(GError) error = g_error_new_literal(APP_ERROR, (int)code, message);
    write_error(stream, error, answer);
    return false;
}

static void begin(Stream *stream, Answer *answer)
{
    if (!answer->begun)
        frames_begin(stream);
    answer->begun = true;
}

/* Takes the reference to delta. */
static void write_chunk(Stream *stream, Answer *answer, json_t *delta, const char *finish_reason)
{
    begin(stream, answer);
    if (!answer->sent_role)
        json_object_set_new(delta, "role", json_string("assistant"));
    answer->sent_role = true;

    json_object_set_new(answer->envelope, "choices",
                        json_pack("[{s:i, s:o, s:s?}]", "index", 0, "delta", delta, "finish_reason",
                                  finish_reason));
    frames_event(stream, NULL, NULL, answer->envelope);
}

static void write_text(Stream *stream, Answer *answer, const char *text)
{
    const char *gap = answer->text->len > 0 && !answer->sent_text ? BETWEEN_REPLIES : "";
    write_chunk(stream, answer, json_pack("{s:s+}", "content", gap, text), NULL);
    answer->sent_text = true;
}

static void keep_text(Answer *answer, const char *text)
{
    g_string_append_printf(answer->text, "%s%s",
                           answer->text->len > 0 && *text ? BETWEEN_REPLIES : "", text);
}

static void set_usage(Answer *answer, const json_t *run)
{
    json_int_t input = json_get_int(run, "input_tokens");
    json_int_t output = json_get_int(run, "output_tokens");
    json_object_set_new(answer->envelope, "usage",
                        json_pack("{s:I, s:I, s:I}", "prompt_tokens", input, "completion_tokens",
                                  output, "total_tokens", input + output));
}

static const char *finish_reason(const Answer *answer)
{
    return json_get_bool(answer->reply, "truncated") ? "length" : "stop";
}

static void finish_streamed(Stream *stream, Answer *answer, const json_t *run)
{
    write_chunk(stream, answer, json_object(), finish_reason(answer));
    if (answer->wants_usage) {
        set_usage(answer, run);
        json_object_set_new(answer->envelope, "choices", json_array());
        frames_event(stream, NULL, NULL, answer->envelope);
    }
    frames_line(stream, "data: [DONE]");
}

static void finish_whole(Stream *stream, Answer *answer, const json_t *run)
{
    json_t *reasoning = json_object_get(answer->reply, "reasoning");
    json_t *message = json_pack("{s:s, s:s, s:n, s:O*}", "role", "assistant", "content",
                                answer->text->str, "refusal", "reasoning_content",
                                json_string_length(reasoning) > 0 ? reasoning : NULL);
    json_object_set_new(answer->envelope, "choices",
                        json_pack("[{s:i, s:o, s:n, s:s}]", "index", 0, "message", message,
                                  "logprobs", "finish_reason", finish_reason(answer)));
    set_usage(answer, run);
    write_whole(stream, 200, answer->envelope);
}

static bool take_run(Stream *stream, Answer *answer, const json_t *run)
{
    if (json_get_text(run, "budget_refusal"))
        return end_in_error(stream, answer, APP_ERROR_OVER_BUDGET, json_get_text(run, "error"));
    if (json_has_text(run, "status", "failed"))
        return end_in_error(stream, answer, APP_ERROR_UPSTREAM, json_get_text(run, "error"));
    if (json_has_text(run, "status", "cancelled"))
        return end_in_error(stream, answer, APP_ERROR_CANCELLED, "The run was cancelled.");
    /* To this client a question is the reply, and its next call is the answer. */
    if (json_has_text(run, "waiting_for", "answer")) {
        if (answer->streams)
            write_text(stream, answer, json_get_text(run, "notice"));
        keep_text(answer, json_get_text(run, "notice"));
    } else if (!json_has_text(run, "status", "completed")) {
        return true;
    }

    if (answer->streams)
        finish_streamed(stream, answer, run);
    else
        finish_whole(stream, answer, run);
    return false;
}

/* This format cannot take text back. */
static bool take_reset(Stream *stream, Answer *answer)
{
    answer->mutes_reasoning = answer->sent_reasoning;
    return !answer->sent_text ||
           end_in_error(stream, answer, APP_ERROR_UPSTREAM,
                        "The model's stream broke off, so this reply is incomplete.");
}

static void take_reply(Answer *answer, const json_t *reply)
{
    keep_text(answer, json_get_text(reply, "text"));
    json_decref(answer->reply);
    answer->reply = json_incref((json_t *)reply);
    answer->sent_text = answer->sent_reasoning = answer->mutes_reasoning = false;
}

static bool take_event(Stream *stream, const char *name, const json_t *event,
                       const Cursor *cursor G_GNUC_UNUSED, void *data)
{
    Answer *answer = data;
    bool is_run = g_str_equal(name, "run");
    if (!json_has_text(event, is_run ? "id" : "run_id", answer->run.text))
        return true;
    if (is_run)
        return take_run(stream, answer, event);
    if (g_str_equal(name, "reset"))
        return take_reset(stream, answer);

    json_t *text = json_object_get(event, "text");
    if (g_str_equal(name, "message")) {
        if (json_has_text(event, "role", "assistant"))
            take_reply(answer, event);
    } else if (answer->streams && g_str_equal(name, "delta")) {
        write_text(stream, answer, json_string_value(text));
    } else if (answer->streams && !answer->mutes_reasoning) {
        write_chunk(stream, answer, json_pack("{s:O}", "reasoning_content", text), NULL);
        answer->sent_reasoning = true;
    }
    return true;
}

static void keep_alive(Stream *stream, void *data)
{
    Answer *answer = data;
    /* The beat is the same for everyone, so it may fall just after the call. */
    if (!answer->streams || g_get_monotonic_time() < answer->quiet_until)
        return;
    begin(stream, answer);
    frames_keep_alive(stream);
}

const Renderer answer_renderer = {
    .event = take_event,
    .keep_alive = keep_alive,
    .cut_off = write_error,
    .free = answer_free,
};
