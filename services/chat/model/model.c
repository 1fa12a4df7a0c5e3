#include "services/chat/model/model.h"

#include "common/text.h"
#include "services/chat/model/decoder.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/rejections.h"
#include "services/chat/model/request.h"
#include "services/chat/model/scripted.h"
#include "services/chat/model/wire.h"

#include <curl/curl.h>

enum {
    GATHER_MS = 25,               /* too short to see, long enough to batch a fast model's deltas */
    MAX_STREAM_BYTES = 256 << 20, /* events are some hundred times the size of their text */
    MAX_OPENING_READS = 8,
    MAX_ERROR_BYTES = 64 << 10,
    MAX_RETRY_AFTER_MS = 24 * 60 * 60 * 1000,
};

static HttpTransfer *send_request(const ModelCall *call, Composer *composer, GError **error)
{
    const Wire *wire = wire_of(call->endpoint);
    g_autoptr(GBytes) body = request_write(wire, composer);

    const HttpRequest request = {
        .method = "POST",
        .body = body,
        .max_bytes = MAX_STREAM_BYTES,
        .silence_ms = call->silence_ms,
        .total_ms = call->total_ms,
        .gather_ms = GATHER_MS,
    };
    return wire_start(call->endpoint, wire->call_path, request, call->cancel, error);
}

/* Small models and content filters end a stream properly with nothing in it. */
static bool check_not_empty(const Reply *reply, GError **error)
{
    if (text_is_blank(reply->text->str) && json_array_size(reply->tool_calls) == 0 &&
        !reply->signalled && !reply->truncated)
        return model_fail(error, MODEL_ERROR_TRANSIENT, "The model sent an empty reply.");
    return true;
}

/* bytes holds the first of the body. */
static bool read_reply(const ModelCall *call, bool has_tools, HttpTransfer *transfer,
                       GString *bytes, Reply *reply, GError **error)
{
    g_autoptr(Decoder) decoder = decoder_new(call->endpoint, reply);
    g_autoptr(GError) broken = NULL;
    if (has_tools)
        decoder_offer_tools(decoder, call->prompt);

    for (int n_reads = 1; decoder_feed(decoder, bytes->str, bytes->len); n_reads++) {
        /* Streams open with events that say nothing, and the first word should not wait on them. */
        if (n_reads <= MAX_OPENING_READS && reply->text->len + reply->reasoning->len == 0)
            http_hurry(transfer);
        if (call->progress)
            call->progress(reply, call->data);
        if (http_read(transfer, g_string_truncate(bytes, 0), &broken) <= 0)
            break;
    }
    return decoder_finish(decoder, broken, error) && check_not_empty(reply, error);
}

/* The header's number times scale, or a negative number if it holds none. */
static double header_number(const char *header, double scale)
{
    char *end = NULL;
    double number = header ? g_ascii_strtod(header, &end) : 0;
    return header && end != header && !*end ? number * scale : -1;
}

static int64_t retry_after_ms(const HttpTransfer *transfer)
{
    const char *after = http_header(transfer, "retry-after");
    double wait = header_number(http_header(transfer, "retry-after-ms"), 1);
    if (wait < 0)
        wait = header_number(after, 1000);
    if (wait < 0 && after)
        wait = (double)curl_getdate(after, NULL) * 1000 - (double)g_get_real_time() / 1000;
    return wait > 0 ? (int64_t)MIN(wait, MAX_RETRY_AFTER_MS) : 0;
}

/* The provider's own word on trying again outranks what its status suggests. */
static ModelError advised_code(const HttpTransfer *transfer, ModelError code)
{
    const char *advice = http_header(transfer, "x-should-retry");
    if (g_strcmp0(advice, "true") == 0)
        return MODEL_ERROR_TRANSIENT;
    return g_strcmp0(advice, "false") == 0 && code == MODEL_ERROR_TRANSIENT ? MODEL_ERROR_REFUSED
                                                                            : code;
}

/* bytes holds the first of the body, and gets the rest: the status says enough if that fails. */
static GError *read_failure(const ModelCall *call, HttpTransfer *transfer, GString *bytes)
{
    while (bytes->len < MAX_ERROR_BYTES && http_read(transfer, bytes, NULL) > 0)
        continue;
    GError *failure = NULL;
    failure_from_response(call->endpoint, http_status(transfer), bytes, &failure);
    failure->code = (int)advised_code(transfer, (ModelError)failure->code);
    return failure;
}

/* Servers without tools say so under any status: llama.cpp 500, OpenRouter 404. So do those without
 * vision, but failure.c knows their words for a rejection; any other error may mention a file. */
static bool retract(Composer *composer, const GError *failure, const char *complaint)
{
    if (failure->code != MODEL_ERROR_REJECTED)
        composer->used &= failure->code == MODEL_ERROR_OVERFLOW ? 0 : EXTRA_TOOLS;
    return composer_retract(composer, complaint);
}

bool model_call(const ModelCall *call, Reply *reply, GError **error)
{
    if (call->endpoint->preset->format == FORMAT_LOGIN)
        return model_fail(error, MODEL_ERROR_REFUSED,
                          "A subscription serves only its coding agent's own turns.");
    if (!wire_of(call->endpoint))
        return scripted_call(call, reply, error);

    const unsigned known = rejections_recall(call->endpoint, call->prompt);
    Composer composer = { call->endpoint->preset, call->prompt, .rejected = known };
    /* Each further round leaves out one more extra, so there are only a few. */
    for (;;) {
        g_autoptr(HttpTransfer) transfer = send_request(call, &composer, error);
        if (!transfer)
            return false;

        g_autoptr(GString) bytes = g_string_new(NULL);
        g_autoptr(GError) failure = NULL;
        if (http_read(transfer, bytes, &failure) < 0) {
            reply->billable = http_has_connected(transfer);
            return failure_from_transfer(failure, error);
        }
        if (status_is_success(http_status(transfer))) {
            reply->billable = true;
            if (composer.rejected != known)
                rejections_note(call->endpoint, call->prompt, composer.rejected);
            return read_reply(call, composer.used & EXTRA_TOOLS, transfer, bytes, reply, error);
        }

        failure = read_failure(call, transfer, bytes);
        if (!retract(&composer, failure, bytes->str)) {
            reply->retry_after_ms = retry_after_ms(transfer);
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}
