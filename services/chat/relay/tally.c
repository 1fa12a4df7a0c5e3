#include "services/chat/relay/tally.h"

#include "common/sse.h"
#include "services/chat/cost.h"

struct Tally {
    const Dialect *dialect;
    SseParser *sse; /* one of these two is NULL */
    GString *body;
    Usage usage;
    bool is_final;
    int64_t written; /* bytes */
};

static int64_t count_written(const Dialect *dialect, json_t *value)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        bytes += count_written(dialect, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        json_t *member = json_object_iter_value(at);
        if (!json_is_string(member))
            bytes += count_written(dialect, member);
        else if (g_strv_contains(dialect->written_keys, json_object_iter_key(at)))
            bytes += (int64_t)json_string_length(member);
    }
    return bytes;
}

static void read_event(Tally *tally, json_t *event)
{
    tally->is_final |= tally->dialect->read_usage(&tally->usage, event);
    tally->written += count_written(tally->dialect, event);
}

/* An event may repeat the request's tools some levels down, and must not be lost for that. */
static void read_json(Tally *tally, const char *bytes, size_t length)
{
    json_auto_t *value = json_parse_within(bytes, length, JSON_PARSER_MAX_DEPTH, NULL);
    for (size_t i = 0; i < json_array_size(value); i++)
        read_event(tally, json_array_get(value, i));
    if (json_is_object(value))
        read_event(tally, value);
}

static bool on_event(const SseEvent *event, void *tally)
{
    read_json(tally, event->data, event->length);
    return true;
}

Tally *tally_new(const Dialect *dialect, bool is_event_stream)
{
    Tally *tally = g_new0(Tally, 1);
    tally->dialect = dialect;
    if (is_event_stream)
        tally->sse = sse_new(on_event, tally);
    else
        tally->body = g_string_new(NULL);
    return tally;
}

void tally_free(Tally *tally)
{
    sse_free(tally->sse);
    if (tally->body)
        g_string_free(tally->body, true);
    g_free(tally);
}

void tally_feed(Tally *tally, const char *bytes, size_t length)
{
    if (tally->sse)
        sse_feed(tally->sse, bytes, length);
    else
        g_string_append_len(tally->body, bytes, (gssize)length);
}

bool tally_finish(Tally *tally, Tokens *tokens)
{
    if (tally->sse)
        sse_finish(tally->sse);
    else
        read_json(tally, tally->body->str, tally->body->len);

    *tokens = cost_tokens_reported(&tally->usage);
    if (!tally->is_final)
        tokens->output =
            MAX(tokens->output, (tally->written + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
    return tally->is_final;
}
