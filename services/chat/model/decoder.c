#include "services/chat/model/decoder.h"

#include "common/error.h"
#include "common/sse.h"
#include "common/text.h"
#include "services/chat/model/envelope.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

/* Room for an event that repeats the largest reply, with escapes. */
enum { MAX_EVENT_BYTES = 4 * MAX_REPLY_BYTES };

struct Decoder {
    const Wire *wire;
    Assembly assembly;
    SseParser *sse;
    Envelope envelope; /* of the last event, if all that it added was text */
    GString *body;     /* kept until an event shows that it is a stream; then NULL */
    size_t pending;    /* roughly, the bytes since the last event */
};

static bool wants_more(const Decoder *decoder)
{
    return !decoder->assembly.error && !decoder->assembly.closed;
}

static bool reports_error(const json_t *event)
{
    const json_t *error = json_object_get(event, "error");
    return json_object_size(error) > 0 || json_string_length(error) > 0 ||
           json_has_text(event, "type", "error") || json_has_text(event, "object", "error");
}

static void read_event(Decoder *decoder, json_t *event)
{
    if (reports_error(event))
        assembly_report(&decoder->assembly, event);
    /* Even then, since the same event may say what the failed call cost. */
    decoder->wire->read(&decoder->assembly, event);
}

/* Reads objects that are glued together, one to a line, or in an array. One that does not parse
 * fails the reply, which would otherwise have a hole in it. */
static void read_objects(Decoder *decoder, const char *text, size_t length)
{
    const char *end = text + length;
    const char *at = memchr(text, '{', length);
    while (at && wants_more(decoder)) {
        size_t size = braces_walk(&(BraceWalk){ 0 }, at, (size_t)(end - at));
        g_autoptr(GError) cause = NULL;
        json_auto_t *event = json_parse(at, size, &cause);
        if (event)
            read_event(decoder, event);
        else if (error_is(cause, APP_ERROR_INVALID))
            model_fail(&decoder->assembly.error, MODEL_ERROR_TRANSIENT,
                       "The provider's reply cannot be read. %s", cause->message);
        else
            model_fail(&decoder->assembly.error, MODEL_ERROR_TRANSIENT,
                       "The provider's reply was cut off or garbled. Try again.");
        at = memchr(at + size, '{', (size_t)(end - at) - size);
    }
}

static void read_error_data(Decoder *decoder, const SseEvent *sse)
{
    json_auto_t *event = json_parse(sse->data, sse->length, NULL);
    g_autofree char *text = text_from_bytes(sse->data, sse->length);
    json_auto_t *wrapped = json_pack("{ss}", "message", text);
    assembly_report(&decoder->assembly, json_is_object(event) ? event : wrapped);
}

static void read_data(Decoder *decoder, const SseEvent *sse)
{
    Assembly *assembly = &decoder->assembly;
    json_auto_t *text = envelope_open(&decoder->envelope, sse->data, sse->length);
    if (text) {
        assembly_add_text(assembly, text);
        return;
    }
    envelope_clear(&decoder->envelope);

    json_auto_t *event = json_parse(sse->data, sse->length, NULL);
    if (!json_is_object(event)) {
        read_objects(decoder, sse->data, sse->length);
        return;
    }
    const size_t size = assembly->size;
    assembly->latest_text = NULL;
    read_event(decoder, event);
    if (assembly->latest_text && assembly->size - size == json_string_length(assembly->latest_text))
        envelope_learn(&decoder->envelope, sse->data, sse->length, assembly->latest_text);
}

static void drop_body(Decoder *decoder)
{
    if (decoder->body)
        g_string_free(g_steal_pointer(&decoder->body), true);
}

static bool on_event(const SseEvent *sse, void *data)
{
    Decoder *decoder = data;
    drop_body(decoder);
    decoder->pending = 0;
    if (g_str_has_prefix(sse->data, "[DONE]"))
        decoder->assembly.closed = true;
    else if (g_str_equal(sse->name, "error"))
        read_error_data(decoder, sse);
    else
        read_data(decoder, sse);
    return wants_more(decoder);
}

Decoder *decoder_new(const Endpoint *endpoint, Reply *reply)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->wire = wire_of(endpoint);
    decoder->sse = sse_new(on_event, decoder);
    decoder->body = g_string_new(NULL);
    assembly_init(&decoder->assembly, endpoint, reply);
    return decoder;
}

void decoder_offer_tools(Decoder *decoder, const Prompt *prompt)
{
    filter_take_calls(decoder->assembly.filter, prompt, decoder->assembly.written);
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    assembly_clear(&decoder->assembly);
    sse_free(decoder->sse);
    envelope_clear(&decoder->envelope);
    drop_body(decoder);
    g_free(decoder);
}

/* Reads the lines that these bytes complete. Anything but objects is left for read_body(). */
static void feed_lines(Decoder *decoder, const char *bytes, size_t length)
{
    GString *body = g_string_append_len(decoder->body, bytes, (gssize)length);
    const char *limit = body->str + body->len;
    const char *line = body->str;
    const char *end = memchr(limit - length, '\n', length);
    for (; end && *line == '{'; end = memchr(line, '\n', (size_t)(limit - line))) {
        read_objects(decoder, line, (size_t)(end - line));
        line = end + 1;
    }
    decoder->pending = g_string_erase(body, 0, line - body->str)->len;
}

static void feed_events(Decoder *decoder, const char *bytes, size_t length)
{
    decoder->pending += length;
    if (sse_feed(decoder->sse, bytes, length) && decoder->body)
        g_string_append_len(decoder->body, bytes, (gssize)length);
}

bool decoder_feed(Decoder *decoder, const char *bytes, size_t length)
{
    if (wants_more(decoder))
        (decoder->wire->streams_lines ? feed_lines : feed_events)(decoder, bytes, length);
    if (!wants_more(decoder))
        return false;
    if (decoder->pending > MAX_EVENT_BYTES)
        return model_fail(
            &decoder->assembly.error, MODEL_ERROR_REJECTED,
            "The provider sent more than the limit of %d MiB in one piece. Ask for less at a time.",
            MAX_EVENT_BYTES >> 20);
    return true;
}

static void read_body(Decoder *decoder)
{
    Assembly *assembly = &decoder->assembly;
    const GString *body = decoder->body;
    const char first = body->str[strspn(body->str, " \t\r\n\xEF\xBB\xBF")];

    if (first == '{' || first == '[')
        read_objects(decoder, body->str, body->len);
    /* A stream that died before its first event starts with a comment or a field's name. */
    bool foreign = first && !strchr(":deir", first) && assembly->size == 0;
    if (foreign && !assembly->complete)
        failure_from_response(assembly->endpoint, 200, body, assembly_error(assembly));
}

static void read_rest(Decoder *decoder)
{
    if (wants_more(decoder) && sse_finish(decoder->sse) && decoder->body)
        read_body(decoder);
}

static bool check_assembly(Assembly *assembly, GError **error)
{
    if (!assembly->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&assembly->error));
    return false;
}

bool decoder_finish(Decoder *decoder, const GError *broken, GError **error)
{
    Assembly *assembly = &decoder->assembly;
    if (!broken)
        read_rest(decoder);

    if (!check_assembly(assembly, error))
        return false;
    /* A connection that breaks after the model has stopped has lost at most the token counts. */
    if (broken && !(assembly->stopped && error_is(broken, APP_ERROR_UPSTREAM)))
        return failure_from_transfer(broken, error);
    if (!assembly->complete)
        return model_fail(error, MODEL_ERROR_TRANSIENT,
                          "The provider's stream ended before the reply was finished. Try again.");

    assembly_finish(assembly);
    assembly->reply->replay = decoder->wire->replay(assembly);
    return check_assembly(assembly, error);
}
