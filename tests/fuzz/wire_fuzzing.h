/* wire_fuzzing.h - What must hold for any response, in any wire format. */
#pragma once

#include "services/chat/model/decoder.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

/* What a reply keeps for replay must be fit to go into the next request. */
static inline void send_back(const Endpoint *endpoint, const Reply *reply)
{
    g_autofree char *replay = reply->replay ? json_format(reply->replay) : NULL;
    const PromptMessage message = { PROMPT_ASSISTANT, "text", .replay = replay };
    const Prompt prompt = { "model", .messages = &message, .n_messages = 1 };
    json_auto_t *body =
        wire_of(endpoint)->compose(&(Composer){ .preset = endpoint->preset, .prompt = &prompt });
    g_autofree char *request = json_format(body);
    g_assert_nonnull(strstr(request, "\"text\""));
}

/* Returns all that a person could see of the result. */
static inline char *decode_in_steps(const Endpoint *endpoint, const GString *body, size_t step)
{
    g_autoptr(Reply) reply = reply_new();
    g_autoptr(Decoder) decoder = decoder_new(endpoint, reply);
    for (size_t at = 0; at < body->len; at += step)
        decoder_feed(decoder, body->str + at, MIN(step, body->len - at));

    g_autoptr(GError) error = NULL;
    bool ok = decoder_finish(decoder, NULL, &error);
    g_assert_true(ok == !error);
    g_assert_cmpint(reply->usage.cached_tokens + reply->usage.cache_write_tokens, <=,
                    reply->usage.input_tokens);
    send_back(endpoint, reply);
    return g_strjoin("\n", reply->text->str, reply->reasoning->str, error ? error->message : "",
                     NULL);
}

static inline void fuzz_wire(const char *kind, const uint8_t *data, size_t size)
{
    const Endpoint endpoint = { .preset = preset_find(kind), .api_key = "secret" };
    g_autoptr(GString) body = g_string_new_len((const char *)data, (gssize)size);
    g_autofree char *whole = decode_in_steps(&endpoint, body, size);
    g_autofree char *cut = decode_in_steps(&endpoint, body, size % 7 + 1);
    g_assert_true(g_utf8_validate(whole, -1, NULL));
    g_assert_cmpstr(cut, ==, whole);

    g_autoptr(GError) error = NULL;
    failure_from_response(&endpoint, 400, body, &error);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    g_assert_null(strstr(error->message, endpoint.api_key));
}
