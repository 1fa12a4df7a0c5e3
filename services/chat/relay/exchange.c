#include "services/chat/relay/exchange.h"

#include "common/sandbox/relay.h"
#include "common/settings.h"
#include "services/chat/model/wire.h"
#include "services/chat/relay/order.h"
#include "services/chat/relay/tally.h"
#include "services/chat/relay/veil.h"
#include "services/chat/web/scrubber.h"

#define LAST_CHUNK "0\r\n\r\n"

enum {
    GATHER_MS = 25, /* each batch is a request to the sandbox */
    MAX_RESPONSE_BYTES = 256 << 20,
    MAX_PIECE_BYTES = 4 << 20,
    MAX_ERROR_BYTES = 64 << 10,
    SHORTEST_KEY = 4,
    LONG_WAIT_MS = 1000,
};

/* What a client needs to read a response, and to know when to try again. */
static const char *const passed_headers[] = {
    "content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id", "x-request-id",
};

/* What became of a call, for the ledger. */
typedef struct {
    bool billable; /* it reached the provider, which did not turn it down */
    bool counted;  /* tokens are the provider's final counts */
    Tokens tokens;
} Receipt;

/* Towards the program */

/* Consumes the bytes. False if the program has gone. */
static bool send_on(const Exchange *exchange, GString *bytes)
{
    g_autoptr(GString) sent = bytes;
    return sandbox_relay_send(exchange->folder, &exchange->request->call, sent,
                              exchange->meter.cancel);
}

static void append_chunk(GString *out, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    g_string_append_printf(out, "%zx\r\n", length);
    g_string_append(g_string_append_len(out, bytes, (gssize)length), "\r\n");
}

static void scrub(const Exchange *exchange, GString *bytes)
{
    const char *key = exchange->candidate->endpoint.api_key;
    if (!key || strlen(key) < SHORTEST_KEY)
        return;
    g_autoptr(Scrubber) scrubber = scrubber_new();
    scrubber_add(scrubber, "key", key);
    scrubber_apply(scrubber, bytes);
}

/* The body is in chunks, so that the program can tell one that broke off. */
static GString *begin_response(const Exchange *exchange, const HttpTransfer *transfer)
{
    GString *head = relay_response_new(http_status(transfer));
    for (size_t i = 0; i < G_N_ELEMENTS(passed_headers); i++) {
        const char *value = http_header(transfer, passed_headers[i]);
        if (value && !strpbrk(value, "\r\n"))
            g_string_append_printf(head, "%s: %s\r\n", passed_headers[i], value);
    }
    veil_apply(exchange->candidate->endpoint.api_key, head);
    return g_string_append(head, "Transfer-Encoding: chunked\r\n\r\n");
}

static void list_model(const Exchange *exchange, const Dialect *dialect)
{
    json_auto_t *list = dialect->list_model(exchange->candidate->model);
    g_autofree char *body = json_format(list);
    GString *response = relay_response_new(200);
    g_string_append_printf(response,
                           "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                           strlen(body), body);
    send_on(exchange, response);
}

/* A complaint about a key may quote part of it, which no search for the whole would find. */
static void pass_failure(const Exchange *exchange, HttpTransfer *transfer, GString *body)
{
    if (http_status(transfer) == 401) {
        send_on(exchange, relay_refusal_new(401, "The provider did not accept the API key. Check "
                                                 "the key in the provider's settings in Covey."));
        return;
    }
    scrub(exchange, body);
    GString *response = begin_response(exchange, transfer);
    append_chunk(response, body->str, MIN(body->len, MAX_ERROR_BYTES));
    send_on(exchange, g_string_append(response, LAST_CHUNK));
}

/* Consumes out, which goes first, and leaves in bytes what must wait for more. */
static bool pass_batch(const Exchange *exchange, GString *out, GString *bytes)
{
    size_t ready = veil_apply(exchange->candidate->endpoint.api_key, bytes);
    size_t at = 0;
    do {
        size_t length = MIN(ready - at, MAX_PIECE_BYTES);
        append_chunk(out, bytes->str + at, length);
        if (!send_on(exchange, out))
            return false;
        at += length;
    } while (at < ready && (out = g_string_new(NULL)));
    g_string_erase(bytes, 0, (gssize)ready);
    return true;
}

/* bytes holds the first of the body. */
static void pass_reply(const Exchange *exchange, HttpTransfer *transfer, GString *bytes,
                       Tally *tally)
{
    gssize n_new = (gssize)bytes->len;
    GString *out = begin_response(exchange, transfer);
    for (; n_new > 0; out = g_string_new(NULL)) {
        tally_feed(tally, bytes->str + bytes->len - n_new, (size_t)n_new);
        if (!pass_batch(exchange, out, bytes))
            return;
        n_new = http_read(transfer, bytes, NULL);
        if (n_new < 0)
            return;
    }
    append_chunk(out, bytes->str, bytes->len);
    send_on(exchange, g_string_append(out, LAST_CHUNK));
}

/* Towards the provider */

static GStrv list_headers(const Exchange *exchange, const Dialect *dialect)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_ptr_array_add(headers, g_strdup("Content-Type: application/json"));
    const char *key = exchange->candidate->endpoint.api_key;
    if (key && *key)
        g_ptr_array_add(headers, g_strconcat(dialect->key_prefix, key, NULL));

    const json_t *given = json_object_get(exchange->request->head, "headers");
    for (const char *const *name = dialect->headers; *name; name++) {
        const char *value = json_get_text(given, *name);
        if (value && !strpbrk(value, "\r\n"))
            g_ptr_array_add(headers, g_strconcat(*name, ": ", value, NULL));
    }
    g_ptr_array_add(headers, NULL);
    return (GStrv)g_ptr_array_steal(headers, NULL);
}

static HttpTransfer *start_transfer(const Exchange *exchange, const Order *order)
{
    g_auto(GStrv) headers = list_headers(exchange, order->dialect);
    g_autoptr(GBytes) body = json_format_bytes(order->body);
    const HttpRequest request = {
        .method = "POST",
        .url = order->url,
        .headers = (const char *const *)headers,
        .body = body,
        .public_only = exchange->candidate->endpoint.public_only,
        .max_bytes = MAX_RESPONSE_BYTES,
        .silence_ms = order->streams ? settings.model_silence_ms : 0,
        .total_ms = exchange->meter.wait_ms,
        .gather_ms = GATHER_MS,
    };
    return http_start(&request, exchange->meter.cancel);
}

/* Fails only if the program has had no response. */
static bool forward(const Exchange *exchange, const Order *order, Receipt *receipt, GError **error)
{
    g_autoptr(HttpTransfer) transfer = start_transfer(exchange, order);
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (http_read(transfer, bytes, error) < 0) {
        receipt->billable = http_has_connected(transfer);
        g_prefix_error(error, "The provider did not answer: ");
        return false;
    }
    receipt->billable = status_is_success(http_status(transfer));
    if (!receipt->billable) {
        while (bytes->len < MAX_ERROR_BYTES && http_read(transfer, bytes, NULL) > 0)
            continue;
        if (order->dialect->amend && order->dialect->amend(order->body, bytes->str))
            return forward(exchange, order, receipt, error);
        pass_failure(exchange, transfer, bytes);
        return true;
    }
    const char *type = http_header(transfer, "content-type") ?: "";
    g_autoptr(Tally) tally = tally_new(order->dialect, order->streams && !strstr(type, "/json"));
    pass_reply(exchange, transfer, bytes, tally);
    receipt->counted = tally_finish(tally, &receipt->tokens);
    return true;
}

/* Money */

static bool reserve(Exchange *exchange, Order *order, Need *need, GError **error)
{
    const int64_t asked = order->dialect->read_limit(order->body);
    const int64_t allowed = exchange->candidate->max_output_tokens ?: asked;
    int64_t limit = MIN(asked ?: allowed, allowed);
    *need = meter_need(&exchange->meter, order->most_input, order->likely_input, limit);
    if (!meter_reserve_need(&exchange->meter, need, &limit, error))
        return false;
    if (limit > 0)
        order->dialect->set_limit(order->body, limit);
    return true;
}

/* Nothing shows how far a reply that was not streamed had got. */
static void settle(Exchange *exchange, const Order *order, const Need *need, Receipt receipt,
                   int64_t began)
{
    const bool estimated = receipt.billable && !receipt.counted;
    if (estimated) {
        const int64_t output = receipt.tokens.output ?: order->streams ? 0 : need->estimate.output;
        receipt.tokens.input = receipt.tokens.input ?: order->likely_input;
        receipt.tokens.output = MIN(output, exchange->meter.most_output);
    }
    exchange->spend = meter_charge(&exchange->meter, receipt.tokens, estimated, receipt.counted,
                                   -time_left_ms(began));
}

bool exchange_serve(Exchange *exchange, GError **error)
{
    const Candidate *candidate = exchange->candidate;
    g_auto(Order) order = { 0 };
    if (!order_read(&order, &candidate->endpoint, candidate->model, candidate->context_tokens,
                    exchange->request->head, exchange->request->body, error))
        return false;
    if (!order.route) {
        list_model(exchange, order.dialect);
        return true;
    }
    Receipt receipt = { 0 };
    if (order.route->is_free)
        return forward(exchange, &order, &receipt, error);

    Need need;
    const int64_t long_wait = time_after_ms(LONG_WAIT_MS);
    if (!reserve(exchange, &order, &need, error))
        return false;
    const int64_t began = g_get_monotonic_time();
    bool is_wanted = began < long_wait || send_on(exchange, g_string_new(NULL));
    bool is_answered = !is_wanted || forward(exchange, &order, &receipt, error);
    settle(exchange, &order, &need, receipt, began);
    return is_answered;
}

/* 400 is the one status that no program tries again, or takes for a reason to log in. */
static int choose_status(const GError *error)
{
    const int status = error_status(error);
    if (error_is(error, APP_ERROR_CANCELLED))
        return 503;
    return status >= 500 || status == 404 ? status : 400;
}

void exchange_refuse(const Exchange *exchange, const GError *error)
{
    send_on(exchange, relay_refusal_new(choose_status(error), error_detail(error)));
}
