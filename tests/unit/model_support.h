/* model_support.h - Shared by the tests of model calls.
 *
 * Fixtures write JSON with single quotes, which become double ones.
 */
#pragma once

#include "services/chat/model/decoder.h"

enum { REPLIED = -1 }; /* in place of a ModelError */

static inline char *requote(const char *text)
{
    return text ? g_strdelimit(g_strdup(text), "'", '"') : NULL;
}

static inline char *canonical(const json_t *value)
{
    return json_dumps(value,
                      JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

/* A NULL expectation stands for no value. */
static inline void assert_json(const json_t *value, const char *expected)
{
    g_autofree char *text = requote(expected);
    json_auto_t *parsed = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    g_assert_true(parsed || !expected);
    g_autofree char *got = canonical(value);
    g_autofree char *wanted = canonical(parsed);
    g_assert_cmpstr(got, ==, wanted);
}

static inline void assert_outcome(const GError *error, int expected)
{
    if (expected == REPLIED)
        g_assert_no_error(error);
    else
        g_assert_error(error, MODEL_ERROR, expected);
}

static inline void assert_mentions(const char *text, const char *part)
{
    if (!strstr(text, part))
        g_error("\"%s\" is not in \"%s\"", part, text);
}

/* Decodes a body cut into random pieces of at most max_piece bytes. */
static inline Reply *decode(const char *kind, const char *body, GRand *random, int max_piece,
                            GError **error)
{
    const Endpoint endpoint = { .preset = preset_find(kind) };
    Reply *reply = reply_new();
    g_autoptr(Decoder) decoder = decoder_new(&endpoint, reply);

    for (size_t left = strlen(body); left > 0;) {
        size_t length = (size_t)g_rand_int_range(random, 1, max_piece + 1);
        length = MIN(length, left);
        if (!decoder_feed(decoder, body, length))
            break;
        body += length;
        left -= length;
    }
    decoder_finish(decoder, NULL, error);
    return reply;
}

static inline void assert_usage(const Usage *usage, const int64_t expected[4])
{
    g_assert_cmpint(usage->reported, ==, expected[0] > 0);
    g_assert_cmpint(usage->input_tokens, ==, expected[0]);
    g_assert_cmpint(usage->cached_tokens, ==, expected[1]);
    g_assert_cmpint(usage->cache_write_tokens, ==, expected[2]);
    g_assert_cmpint(usage->output_tokens, ==, expected[3]);
}

/* A line for each call, of its name and arguments. Every call must have an id. */
static inline char *describe_calls(const Reply *reply)
{
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(reply->tool_calls); i++) {
        const json_t *call = json_array_get(reply->tool_calls, i);
        g_assert_cmpstr(json_get_text(call, "id"), >, "");
        g_string_append_printf(lines, "%s %s\n", json_get_text(call, "name"),
                               json_get_text(call, "arguments"));
    }
    return g_string_free(lines, false);
}
