/* socket.c - Socket Mode. Slack sends again any envelope that is not acknowledged. */
#include "common/settings.h"
#include "services/connectors/platforms/slack/api.h"
#include "services/connectors/platforms/slack/event.h"
#include "services/connectors/platforms/slack/slack.h"
#include "services/connectors/websocket.h"

/* A socket is given up once it has been silent for COVEY_PLATFORM_MS, through these pings. */
enum { PINGS_PER_SILENCE = 3 };

static WebSocket *open_socket(Session *session, GError **error)
{
    json_auto_t *answer = slack_call(session, SLACK_OPEN_CONNECTION, NULL, error);
    const char *url = json_get_text(answer, "url");
    if (!answer)
        return NULL;
    if (slack_owns_url(session->bot->api_base, url))
        return websocket_open(url, session->stop, error);
    session_fail(session, error, PLATFORM_ERROR_RETRY, "Slack named no socket of its own.");
    return NULL;
}

static bool take_envelope(Session *session, WebSocket *socket, const json_t *frame, GError **error)
{
    const char *id = json_get_text(frame, "envelope_id");
    if (!id)
        return true;
    json_auto_t *answer =
        slack_event_take(session->db, session->bot, json_object_get(frame, "payload"), error);
    if (!answer)
        return false;

    json_auto_t *acknowledgement = json_pack("{s:s, s:O*}", "envelope_id", id, "payload",
                                             json_is_null(answer) ? NULL : answer);
    return websocket_send(socket, acknowledgement, error);
}

/* As websocket_receive(), but with JSON, which is NULL if it does not parse. */
static int receive_frame(const Session *session, WebSocket *socket, int64_t timeout_ms,
                         json_t **frame, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int result = websocket_receive(socket, timeout_ms, text, error);
    if (result > 0)
        *frame = session_parse_frame(session, text);
    return result;
}

static bool is_routine(const Session *session, const json_t *disconnect, GError **error)
{
    if (json_has_text(disconnect, "reason", "link_disabled"))
        return session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            "Socket Mode was turned off in the Slack app's settings. Turn it on.");
    if (json_has_text(disconnect, "reason", "too_many_websockets"))
        return session_fail(session, error, PLATFORM_ERROR_RETRY,
                            "The Slack app has too many connections. Stop its other programs.");
    return true;
}

static bool probe(const Session *session, WebSocket *socket, GError **error)
{
    if (-time_left_ms(websocket_heard_at(socket)) < settings.platform_ms)
        return websocket_ping(socket, error);
    return session_fail(session, error, PLATFORM_ERROR_RETRY,
                        "Slack's socket fell silent, so Covey is connecting again.");
}

/* True once Slack asks for the socket to be replaced, as it does every few hours. */
static bool serve(Session *session, WebSocket *socket, GError **error)
{
    for (;;) {
        const int64_t began_at = g_get_monotonic_time();
        json_auto_t *frame = NULL;
        int result =
            receive_frame(session, socket, settings.platform_ms / PINGS_PER_SILENCE, &frame, error);
        if (result < 0)
            return false;
        if (json_has_text(frame, "type", "disconnect"))
            return is_routine(session, frame, error);
        if (!(frame ? take_envelope(session, socket, frame, error) : probe(session, socket, error)))
            return false;
        if (frame || websocket_heard_at(socket) > began_at)
            session_contact(session);
    }
}

/* Takes what came on the old socket while its successor was being opened. */
static void drain(Session *session, WebSocket *socket)
{
    for (;;) {
        json_auto_t *frame = NULL;
        if (receive_frame(session, socket, 0, &frame, NULL) <= 0 ||
            !take_envelope(session, socket, frame, NULL))
            return;
    }
}

/* The sockets overlap, because a command or a press that finds none open is lost. */
bool slack_listen(Session *session, GError **error)
{
    g_autoptr(WebSocket) socket = open_socket(session, error);
    while (socket && serve(session, socket, error)) {
        g_autoptr(WebSocket) old = socket;
        socket = open_socket(session, error);
        drain(session, old);
    }
    return false;
}
