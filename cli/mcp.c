/* mcp.c - `covey mcp`: MCP on standard input and output. Each line is a request to /mcp. */
#include "cli/client.h"
#include "cli/command.h"
#include "common/error.h"
#include "common/mcp/protocol.h"
#include "common/text.h"

#include <openssl/crypto.h>

enum { FAREWELL_MS = 5000 };

typedef struct {
    Client *client;
    GMutex lock; /* of open, and of standard output */
    GCond ended;
    GPtrArray *open; /* of Exchange */
} Bridge;

typedef struct {
    Bridge *bridge;
    json_t *request;
    Cancel cancel;
    json_t *response;
} Exchange;

static void emit(Bridge *bridge, const json_t *message)
{
    g_autofree char *line = json_format(message);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&bridge->lock);
    puts(line);
    fflush(stdout);
}

static void emit_error(Bridge *bridge, const json_t *id, McpCode code, const char *message)
{
    g_autofree char *text = text_from_bytes(message, strlen(message));
    json_auto_t *response = mcp_error(id, code, text, NULL);
    emit(bridge, response);
}

static bool take_event(const SseEvent *event, void *data)
{
    Exchange *exchange = data;
    json_auto_t *message = json_parse(event->data, event->length, NULL);
    if (mcp_kind(message) == MCP_NOTIFICATION)
        emit(exchange->bridge, message);
    else if (mcp_kind(message) == MCP_RESPONSE)
        exchange->response = g_steal_pointer(&message);
    return !exchange->response;
}

static HttpTransfer *start(Exchange *exchange)
{
    const Client *client = exchange->bridge->client;
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strconcat("Authorization: Bearer ", client->token, NULL));
    g_ptr_array_add(headers, g_strdup("Content-Type: application/json"));
    g_ptr_array_add(headers, g_strdup("Accept: application/json, text/event-stream"));
    mcp_add_headers(headers, exchange->request);
    g_ptr_array_add(headers, NULL);

    g_autoptr(GBytes) body = json_format_bytes(exchange->request);
    g_autofree char *url = g_strconcat(client->url, "/mcp", NULL);
    const HttpRequest request = { "POST", url, (const char *const *)headers->pdata, body,
                                  .once = true };
    return http_start(&request, &exchange->cancel);
}

/* Sets the exchange's response. A refusal is one too, whatever its status. */
static bool relay(Exchange *exchange, GError **error)
{
    g_autoptr(Response) response = g_new(Response, 1);
    *response = (Response){ exchange->bridge->client, start(exchange), g_string_new(NULL) };
    if (response_read(response, error) < 0)
        return false;
    if (response_has_events(response))
        return response_read_events(response, take_event, exchange, error) &&
               (exchange->response ||
                fail(error, APP_ERROR_UNAVAILABLE, "Covey's answer was cut short."));

    json_auto_t *answer = response_json(response, error);
    if (answer && mcp_kind(answer) != MCP_RESPONSE)
        return fail(error, APP_ERROR_UNAVAILABLE, "%s answered with HTTP status %d. %s",
                    response->client->url, http_status(response->transfer),
                    json_get_text(answer, "detail") ?: "Is that Covey's address?");
    exchange->response = g_steal_pointer(&answer);
    return exchange->response != NULL;
}

static void work(void *data, void *unused G_GNUC_UNUSED)
{
    g_autofree Exchange *exchange = data;
    Bridge *bridge = exchange->bridge;
    json_t *id = json_object_get(exchange->request, "id");
    g_autoptr(GError) error = NULL;
    if (relay(exchange, &error)) {
        json_object_set(exchange->response, "id", id); /* a refused token's has none */
        emit(bridge, exchange->response);
    } else if (!error_is(error, APP_ERROR_CANCELLED)) {
        emit_error(bridge, id, MCP_INTERNAL_ERROR, error->message);
    }

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&bridge->lock);
    g_ptr_array_remove_fast(bridge->open, exchange);
    g_cond_signal(&bridge->ended);
    json_decref(exchange->request);
    json_decref(exchange->response);
    cancel_clear(&exchange->cancel);
}

/* With no id, all of them. */
static void cancel(Bridge *bridge, const json_t *id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&bridge->lock);
    for (size_t i = 0; i < bridge->open->len; i++) {
        Exchange *exchange = bridge->open->pdata[i];
        if (!id || json_equal(id, json_object_get(exchange->request, "id")))
            cancel_trigger(&exchange->cancel);
    }
}

static void begin(Bridge *bridge, GThreadPool *threads, json_t *request)
{
    Exchange *exchange = g_new0(Exchange, 1);
    exchange->bridge = bridge;
    exchange->request = json_incref(request);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&bridge->lock);
    g_ptr_array_add(bridge->open, exchange);
    g_thread_pool_push(threads, exchange, NULL);
}

/* The server keeps no session, so no notification means anything to it. */
static void take_line(Bridge *bridge, GThreadPool *threads, const char *line, size_t length)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *message = json_parse(line, length, &error);
    McpKind kind = mcp_kind(message);
    if (!message)
        emit_error(bridge, NULL, MCP_PARSE_ERROR, error->message);
    else if (kind == MCP_INVALID)
        emit_error(bridge, json_object_get(message, "id"), MCP_INVALID_REQUEST,
                   "A line must be one JSON-RPC 2.0 message.");
    else if (kind == MCP_REQUEST)
        begin(bridge, threads, message);
    else if (json_has_text(message, "method", "notifications/cancelled"))
        cancel(bridge,
               json_object_get(json_object_get(message, "params"), "requestId") ?: json_null());
}

/* The end of input means stop, but `echo … | covey mcp` should get its answer. */
static void linger(Bridge *bridge)
{
    int64_t deadline = time_after_ms(FAREWELL_MS);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&bridge->lock);
    while (bridge->open->len > 0 && g_cond_wait_until(&bridge->ended, &bridge->lock, deadline))
        continue;
}

static bool run(const Command *command G_GNUC_UNUSED, const Args *args G_GNUC_UNUSED,
                GError **error)
{
    /* The pool's threads outlive main(), and libcurl uses OpenSSL on them. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    g_autoptr(Client) client = client_new_current(error);
    if (!client)
        return false;
    if (!client->token || strpbrk(client->token, "\r\n"))
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "You are not logged in to %s. Run `covey login`, or set COVEY_TOKEN.",
                    client->url);

    g_autoptr(GPtrArray) open = g_ptr_array_new();
    Bridge bridge = { .client = client, .open = open };
    GThreadPool *threads = g_thread_pool_new(work, NULL, -1, false, NULL);
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length = 0; (length = getline(&line, &capacity, stdin)) >= 0;)
        if (line[strspn(line, " \t\r\n")])
            take_line(&bridge, threads, line, (size_t)length);

    linger(&bridge);
    cancel(&bridge, NULL);
    g_thread_pool_free(threads, false, true);
    return true;
}

const Command command_mcp = {
    .name = "mcp",
    .summary = "Serve your agents to an MCP client, on standard input and output",
    .description = "An MCP client starts this itself. It acts as whoever is logged in, or as "
                   "COVEY_TOKEN at COVEY_URL.",
    .run = run,
};
