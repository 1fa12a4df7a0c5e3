/* Debian's libcurl has no WebSocket support. So it only connects, through TLS and any proxy, and
 * wslay does the framing. */
#include "services/connectors/websocket.h"

#include "common/error.h"
#include "common/http_loop.h"
#include "common/text.h"

#include <poll.h>
#include <sodium.h>
#include <wslay/wslay.h>

enum {
    PATIENCE_MS = 15000,   /* for connecting, for the handshake and for each write */
    CANCEL_CHECK_MS = 200, /* a Cancel has no descriptor to poll */
    MAX_HEAD_BYTES = 16 * 1024,
    MAX_MESSAGE_BYTES = 16 * 1024 * 1024,
    CLOSE_FOR_NOW = 4900, /* from the range for private use */
};

struct WebSocket {
    CURL *easy;
    curl_socket_t fd;
    Cancel *cancel;
    wslay_event_context_ptr frames; /* NULL until the handshake is done */
    GQueue unread;                  /* of char *, the oldest first */
    int64_t heard_at;
    int close_code;
    bool broken;
};

/* Bytes */

static bool is_wanted(const WebSocket *socket, GError **error)
{
    return cancel_sleep(socket->cancel, 0, error);
}

/* May return early, so call it in a loop. */
static void await(const WebSocket *socket, short events, int64_t until)
{
    struct pollfd watched = { .fd = socket->fd, .events = events };
    int64_t left_ms = time_left_ms(until) + 1;
    poll(&watched, 1, (int)CLAMP(left_ms, 0, CANCEL_CHECK_MS));
}

/* For a transfer that has stalled: false if there is no point in trying again. */
static bool await_progress(const WebSocket *socket, short events, int64_t until, GError **error)
{
    if (socket->broken)
        return fail(error, APP_ERROR_UPSTREAM, "The connection was lost.");
    if (g_get_monotonic_time() >= until)
        return fail(error, APP_ERROR_UPSTREAM, "The server does not answer.");
    await(socket, events, until);
    return is_wanted(socket, error);
}

/* These two return how many bytes they moved, which is 0 if they would block or have failed. */

static size_t read_some(WebSocket *socket, void *buffer, size_t size)
{
    size_t length = 0;
    CURLcode result = curl_easy_recv(socket->easy, buffer, size, &length);
    if (length > 0)
        socket->heard_at = g_get_monotonic_time();
    else if (result != CURLE_AGAIN)
        socket->broken = true;
    return length;
}

static size_t write_some(WebSocket *socket, const void *bytes, size_t size)
{
    size_t length = 0;
    CURLcode result = curl_easy_send(socket->easy, bytes, size, &length);
    if (result != CURLE_OK && result != CURLE_AGAIN)
        socket->broken = true;
    return length;
}

/* Opening */

static int check_cancel(void *socket, curl_off_t down_total G_GNUC_UNUSED,
                        curl_off_t down G_GNUC_UNUSED, curl_off_t up_total G_GNUC_UNUSED,
                        curl_off_t up G_GNUC_UNUSED)
{
    return !is_wanted(socket, NULL);
}

static bool connect_to(WebSocket *socket, const char *origin, GError **error)
{
    CURL *easy = socket->easy;
    curl_easy_setopt(easy, CURLOPT_URL, origin);
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)PATIENCE_MS);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, check_cancel);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, socket);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);

    CURLcode result = curl_easy_perform(easy);
    if (result == CURLE_OK)
        result = curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &socket->fd);
    return is_wanted(socket, error) &&
           (result == CURLE_OK ||
            fail(error, APP_ERROR_UPSTREAM, "%s: %s.", origin, curl_easy_strerror(result)));
}

static bool write_head(WebSocket *socket, const char *head, int64_t until, GError **error)
{
    while (*head) {
        size_t length = write_some(socket, head, strlen(head));
        if (length == 0 && !await_progress(socket, POLLOUT, until, error))
            return false;
        head += length;
    }
    return true;
}

/* Byte by byte, because the first frame may follow at once. */
static bool read_head(WebSocket *socket, GString *head, int64_t until, GError **error)
{
    while (head->len < 4 || memcmp(head->str + head->len - 4, "\r\n\r\n", 4) != 0) {
        char byte = 0;
        if (head->len == MAX_HEAD_BYTES)
            return fail(error, APP_ERROR_UPSTREAM, "The server's headers are too long.");
        if (read_some(socket, &byte, 1) > 0)
            g_string_append_c(head, byte);
        else if (!await_progress(socket, POLLIN, until, error))
            return false;
    }
    return true;
}

/* The header by which a server shows that it has understood the request: RFC 6455, 4.2.2. */
static char *proof_pattern(const char *key)
{
    guint8 digest[20];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sha1, (const guchar *)key, -1);
    g_checksum_update(sha1, (const guchar *)"258EAFA5-E914-47DA-95CA-C5AB0DC85B11", -1);
    g_checksum_get_digest(sha1, digest, &size);

    g_autofree char *proof = g_base64_encode(digest, size);
    return g_strdup_printf("\r\n(?i:Sec-WebSocket-Accept):[ \t]*\\Q%s\\E[ \t]*\r\n", proof);
}

static bool shake_hands(WebSocket *socket, const char *host, const char *target, GError **error)
{
    guint8 nonce[16];
    randombytes_buf(nonce, sizeof nonce);
    g_autofree char *key = g_base64_encode(nonce, sizeof nonce);
    g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\n"
                                               "Host: %s\r\n"
                                               "User-Agent: Covey\r\n"
                                               "Upgrade: websocket\r\n"
                                               "Connection: Upgrade\r\n"
                                               "Sec-WebSocket-Version: 13\r\n"
                                               "Sec-WebSocket-Key: %s\r\n\r\n",
                                               target, host, key);

    int64_t until = time_after_ms(PATIENCE_MS);
    g_autoptr(GString) head = g_string_new(NULL);
    if (!write_head(socket, request, until, error) || !read_head(socket, head, until, error))
        return false;

    g_autofree char *proof = proof_pattern(key);
    if (g_str_has_prefix(head->str, "HTTP/1.1 101") &&
        g_regex_match_simple(proof, head->str, G_REGEX_RAW, 0))
        return true;
    g_autofree char *status = text_from_bytes(head->str, MIN(strcspn(head->str, "\r"), 80));
    return fail(error, APP_ERROR_UPSTREAM, "The server did not open a WebSocket. (%s)", status);
}

/* Framing. To wslay, every stall or failure is "would block": socket->broken tells them apart. */

static ssize_t moved(wslay_event_context_ptr frames, size_t length)
{
    if (length > 0)
        return (ssize_t)length;
    wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

/* Reads no further ahead than the owner, so that a flood waits in the network, not in memory. */
static ssize_t on_read(wslay_event_context_ptr frames, uint8_t *buffer, size_t size,
                       int flags G_GNUC_UNUSED, void *data)
{
    WebSocket *socket = data;
    return moved(frames, g_queue_is_empty(&socket->unread) ? read_some(socket, buffer, size) : 0);
}

static ssize_t on_write(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size,
                        int flags G_GNUC_UNUSED, void *socket)
{
    return moved(frames, write_some(socket, bytes, size));
}

static int on_mask(wslay_event_context_ptr frames G_GNUC_UNUSED, uint8_t *mask, size_t size,
                   void *socket G_GNUC_UNUSED)
{
    randombytes_buf(mask, size);
    return 0;
}

static void on_message(wslay_event_context_ptr frames G_GNUC_UNUSED,
                       const struct wslay_event_on_msg_recv_arg *message, void *data)
{
    WebSocket *socket = data;
    if (message->opcode == WSLAY_TEXT_FRAME && message->msg_length > 0)
        g_queue_push_tail(&socket->unread,
                          g_strndup((const char *)message->msg, message->msg_length));
    else if (message->opcode == WSLAY_CONNECTION_CLOSE)
        socket->close_code = message->status_code ?: WSLAY_CODE_NO_STATUS_RCVD;
}

static void start_framing(WebSocket *socket)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = on_read,
        .send_callback = on_write,
        .genmask_callback = on_mask,
        .on_msg_recv_callback = on_message,
    };
    if (wslay_event_context_client_init(&socket->frames, &callbacks, socket) != 0)
        g_error("out of memory");
    wslay_event_config_set_max_recv_msg_length(socket->frames, MAX_MESSAGE_BYTES);
}

WebSocket *websocket_open(const char *url, Cancel *cancel, GError **error)
{
    /* Only visible ASCII, since the parts go into the request as they are. */
    g_autoptr(GRegex) form =
        g_regex_new("^(?=[!-~]+\\z)ws(s?)://([^/?#@]+)/?([^#]*)", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(form, url, 0);
    if (g_strv_length(parts) < 4)
        return fail_null(error, APP_ERROR_UPSTREAM, "That is not a ws:// or wss:// address.");
    const char *host = parts[2];
    g_autofree char *origin = g_strconcat("http", parts[1], "://", host, NULL);
    g_autofree char *target = g_strconcat("/", parts[3], NULL);

    http_loop_start(); /* which sets libcurl up */
    g_autoptr(WebSocket) socket = g_new0(WebSocket, 1);
    socket->easy = curl_easy_init();
    socket->cancel = cancel;
    if (!connect_to(socket, origin, error) || !shake_hands(socket, host, target, error))
        return NULL;
    start_framing(socket);
    return g_steal_pointer(&socket);
}

/* Using it */

/* Reading is over once the server has closed, or has sent what wslay cannot take. That includes the
 * codes past 1011, such as for a restart. */
static bool is_open(const WebSocket *socket, GError **error)
{
    if (socket->close_code != 0)
        return fail(error, APP_ERROR_UPSTREAM, "The server closed the connection with code %d.",
                    socket->close_code);
    if (websocket_is_overrun(socket))
        return fail(error, APP_ERROR_UPSTREAM, "The server sent a message of over 16 MiB.");
    if (!wslay_event_want_read(socket->frames))
        return fail(error, APP_ERROR_UPSTREAM,
                    "The server sent a malformed message, or closed with an unknown code.");
    return !socket->broken || fail(error, APP_ERROR_UPSTREAM, "The connection was lost.");
}

static bool flush(WebSocket *socket, GError **error)
{
    int64_t until = time_after_ms(PATIENCE_MS);
    for (;;) {
        if (wslay_event_send(socket->frames) != 0)
            return fail(error, APP_ERROR_UPSTREAM, "The connection was lost.");
        if (!wslay_event_want_write(socket->frames))
            return true;
        if (!await_progress(socket, POLLOUT, until, error))
            return false;
    }
}

static bool send_frame(WebSocket *socket, uint8_t opcode, const char *text, GError **error)
{
    const struct wslay_event_msg message = { opcode, (const uint8_t *)text, strlen(text) };
    if (!is_open(socket, error))
        return false;
    if (wslay_event_queue_msg(socket->frames, &message) != 0)
        return fail(error, APP_ERROR_UPSTREAM, "The connection is closing.");
    return flush(socket, error);
}

int websocket_receive(WebSocket *socket, int64_t timeout_ms, GString *message, GError **error)
{
    int64_t until = time_after_ms(timeout_ms);
    while (is_wanted(socket, error)) {
        if (wslay_event_recv(socket->frames) != 0)
            socket->broken = true;
        /* Why wslay has stopped reading shows only in the code that it closes with. */
        if (socket->close_code == 0 && !wslay_event_want_read(socket->frames))
            wslay_event_send(socket->frames);

        g_autofree char *text = g_queue_pop_head(&socket->unread);
        if (text) {
            g_string_assign(message, text);
            return 1;
        }
        /* What there may be to flush is the answer to a ping. */
        if (!is_open(socket, error) || !flush(socket, error))
            return -1;
        if (g_get_monotonic_time() >= until)
            return 0;
        await(socket, POLLIN, until);
    }
    return -1;
}

bool websocket_send(WebSocket *socket, const json_t *message, GError **error)
{
    g_autofree char *text = json_format(message);
    return send_frame(socket, WSLAY_TEXT_FRAME, text, error);
}

bool websocket_ping(WebSocket *socket, GError **error)
{
    return send_frame(socket, WSLAY_PING, "", error);
}

int64_t websocket_heard_at(const WebSocket *socket)
{
    return socket->heard_at;
}

int websocket_close_code(const WebSocket *socket)
{
    return socket->close_code;
}

bool websocket_is_overrun(const WebSocket *socket)
{
    return wslay_event_get_status_code_sent(socket->frames) == WSLAY_CODE_MESSAGE_TOO_BIG;
}

/* One try, with no waiting. If the server closed first, wslay has queued an echo of its code. */
static void say_goodbye(WebSocket *socket)
{
    if (socket->broken || socket->close_code == WSLAY_CODE_NORMAL_CLOSURE ||
        socket->close_code == WSLAY_CODE_GOING_AWAY)
        return;
    wslay_event_queue_close(socket->frames, CLOSE_FOR_NOW, NULL, 0);
    wslay_event_send(socket->frames);
}

void websocket_free(WebSocket *socket)
{
    if (!socket)
        return;
    if (socket->frames) {
        say_goodbye(socket);
        wslay_event_context_free(socket->frames);
    }
    curl_easy_cleanup(socket->easy);
    g_queue_clear_full(&socket->unread, g_free);
    g_free(socket);
}
