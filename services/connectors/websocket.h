/* websocket.h - A WebSocket client for text messages, on wslay and libcurl.
 *
 * Calls block, and one thread at a time may use a socket. They fail with APP_ERROR_CANCELLED, or
 * else with APP_ERROR_UPSTREAM, whose message never holds the URL's path or query.
 */
#pragma once

#include "common/cancel.h"
#include "common/json.h"

typedef struct WebSocket WebSocket;

/* url is ws:// or wss://, and a certificate is verified. cancel must outlive the socket. */
WebSocket *websocket_open(const char *url, Cancel *cancel, GError **error);

/* Waits for a whole text message, and answers pings meanwhile. Returns 1 with the message in place
 * of what the string held, 0 if the time ran out, or -1 with error set, as when the server has
 * closed. Messages that came before a failure are delivered first. */
int websocket_receive(WebSocket *socket, int64_t timeout_ms, GString *message, GError **error);

bool websocket_send(WebSocket *socket, const json_t *message, GError **error);

/* A live server's answer moves websocket_heard_at(), during a later websocket_receive(). */
bool websocket_ping(WebSocket *socket, GError **error);

/* When bytes last came, on g_get_monotonic_time()'s clock. */
int64_t websocket_heard_at(const WebSocket *socket);

/* The code with which the server closed, or 0 if it has not, or just hung up. */
int websocket_close_code(const WebSocket *socket);

/* Whether it has failed because the server began a message of over 16 MiB. */
bool websocket_is_overrun(const WebSocket *socket);

/* Never closes with 1000 or 1001, which would tell a server to forget the session. */
void websocket_free(WebSocket *socket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebSocket, websocket_free)
