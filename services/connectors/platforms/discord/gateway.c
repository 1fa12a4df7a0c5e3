/* The cursor's "session" is {id, url, sequence, intents, api_base}: what it takes to resume, on any
 * copy of the service. Its sequence passes an event only once that is committed, and is saved
 * before a heartbeat reports it. What is replayed twice, the inbox knows again. */
#include "services/connectors/platforms/discord/gateway.h"

#include "common/settings.h"
#include "services/connectors/platforms/discord/api.h"
#include "services/connectors/platforms/discord/feed.h"
#include "services/connectors/platforms/discord/identify.h"
#include "services/connectors/websocket.h"

enum {
    OP_DISPATCH = 0,
    OP_HEARTBEAT = 1,
    OP_IDENTIFY = 2,
    OP_RESUME = 6,
    OP_RECONNECT = 7,
    OP_INVALID_SESSION = 9,
    OP_HELLO = 10,
    OP_HEARTBEAT_ACK = 11,
};

enum {
    INTENT_GUILDS = 1 << 0,
    INTENT_GUILD_MESSAGES = 1 << 9,
    INTENT_DIRECT_MESSAGES = 1 << 12,
    INTENT_MESSAGE_CONTENT = 1 << 15,
};

enum {
    CLOSE_NOT_AUTHENTICATED = 4003,
    CLOSE_BAD_TOKEN = 4004,
    CLOSE_BAD_SEQUENCE = 4007,
    CLOSE_TIMED_OUT = 4009,
    CLOSE_BAD_SHARD = 4010,
    CLOSE_NEEDS_SHARDS = 4011,
    CLOSE_BAD_VERSION = 4012,
    CLOSE_BAD_INTENTS = 4013,
    CLOSE_FORBIDDEN_INTENTS = 4014,
};

enum { MIN_BEAT_MS = 100, MAX_BEAT_MS = 10 * 60 * 1000 };

/* So that a server that keeps hanging up is not hammered. */
static const Rate connection_rate = { "gateway", .interval_ms = 2000, .burst = 10 };

typedef struct {
    Session *session;
    json_t *cursor;
    bool unsaved;   /* the cursor has changed */
    bool save_soon; /* in a way that should wait only for the end of a burst */
    int intents;

    WebSocket *socket;
    int64_t beat_ms; /* 0 until Hello */
    int64_t next_beat;
    bool awaits_ack;
    bool is_live; /* Discord has accepted the session */
} Gateway;

static void gateway_clear(Gateway *gateway)
{
    websocket_free(gateway->socket);
    json_decref(gateway->cursor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gateway, gateway_clear)

/* The cursor */

/* NULL if there is none. */
static json_t *resumable(const Gateway *gateway)
{
    return json_object_get(gateway->cursor, "session");
}

static void forget_session(Gateway *gateway)
{
    json_object_del(gateway->cursor, "session");
    gateway->unsaved = true;
}

static bool save(Gateway *gateway, GError **error)
{
    if (gateway->unsaved && !session_save_cursor(gateway->session, gateway->cursor, error))
        return false;
    gateway->unsaved = gateway->save_soon = false;
    return true;
}

/* A session keeps the intents that it began with, and belongs to the server that made it. */
static bool load(Gateway *gateway, GError **error)
{
    Session *session = gateway->session;
    gateway->cursor = session_load_cursor(session, error);
    json_auto_t *application = gateway->cursor ? discord_application(session, error) : NULL;
    if (!application)
        return false;

    gateway->intents = INTENT_GUILDS | INTENT_GUILD_MESSAGES | INTENT_DIRECT_MESSAGES |
                       (discord_reads_content(application) ? INTENT_MESSAGE_CONTENT : 0);
    if (json_get_int(resumable(gateway), "intents") != gateway->intents ||
        !json_has_text(resumable(gateway), "api_base", session->bot->api_base))
        forget_session(gateway);
    return true;
}

/* Connecting */

static bool open_socket(Gateway *gateway, const char *url, GError **error)
{
    const Session *session = gateway->session;
    if (!url || !(g_str_has_prefix(url, "wss://") || discord_is_stand_in(session->bot)))
        return session_fail(session, error, PLATFORM_ERROR_RETRY,
                            "Discord named no encrypted address for its Gateway.");

    g_autofree char *versioned = g_strconcat(url, "?v=10&encoding=json", NULL);
    gateway->socket = websocket_open(versioned, session->stop, error);
    return gateway->socket != NULL;
}

/* A session whose own address is out of reach is not given up: the general one may still resume it,
 * and if our network is at fault, it may be there later. */
static bool connect_gateway(Gateway *gateway, GError **error)
{
    Session *session = gateway->session;
    if (!pace_wait(session->bot->id.text, &connection_rate, 1, session->stop, error))
        return false;
    if (resumable(gateway) && open_socket(gateway, json_get_text(resumable(gateway), "url"), NULL))
        return true;

    json_auto_t *general = discord_call(session, &(Call){ .route = "GET /gateway/bot" }, error);
    const json_t *limit = json_object_get(general, "session_start_limit");
    return general &&
           (resumable(gateway) || discord_identify_wait(session, gateway->cursor, limit, error)) &&
           open_socket(gateway, json_get_text(general, "url"), error);
}

/* Sending */

/* Consumes data. */
static bool send_op(Gateway *gateway, int op, json_t *data, GError **error)
{
    json_auto_t *payload = json_pack("{s:i, s:o?}", "op", op, "d", data);
    return websocket_send(gateway->socket, payload, error);
}

static bool send_heartbeat(Gateway *gateway, GError **error)
{
    json_t *sequence = json_object_get(resumable(gateway), "sequence");
    return save(gateway, error) && send_op(gateway, OP_HEARTBEAT, json_incref(sequence), error);
}

static bool send_resume(Gateway *gateway, const char *token, GError **error)
{
    const json_t *session = resumable(gateway);
    return send_op(gateway, OP_RESUME,
                   json_pack("{s:s, s:s?, s:I}", "token", token, "session_id",
                             json_get_text(session, "id"), "seq",
                             (json_int_t)json_get_int(session, "sequence")),
                   error);
}

static bool send_identify(Gateway *gateway, const char *token, GError **error)
{
    return discord_identify_note(gateway->session, gateway->cursor, error) &&
           send_op(gateway, OP_IDENTIFY,
                   json_pack("{s:s, s:i, s:{s:s, s:s, s:s}}", "token", token, "intents",
                             gateway->intents, "properties", "os", "linux", "browser", "Covey",
                             "device", "Covey"),
                   error);
}

static bool hang_up(const Gateway *gateway, const char *why, GError **error)
{
    return session_fail(gateway->session, error, PLATFORM_ERROR_RETRY, "Discord's Gateway %s.",
                        why);
}

/* Before Hello, next_beat is how long we wait for that. */
static bool beat_if_due(Gateway *gateway, GError **error)
{
    if (g_get_monotonic_time() < gateway->next_beat)
        return true;
    if (gateway->beat_ms == 0 || gateway->awaits_ack)
        return hang_up(gateway, "has gone silent", error);
    gateway->awaits_ack = true;
    gateway->next_beat = time_after_ms(gateway->beat_ms);
    return send_heartbeat(gateway, error);
}

/* Receiving */

static bool on_hello(Gateway *gateway, const json_t *data, GError **error)
{
    if (gateway->beat_ms > 0)
        return true;
    double interval_ms = json_number_value(json_object_get(data, "heartbeat_interval"));
    gateway->beat_ms = (int64_t)CLAMP(interval_ms, MIN_BEAT_MS, MAX_BEAT_MS);
    gateway->next_beat = time_after_ms(g_random_int_range(0, (gint32)gateway->beat_ms));

    const char *token = bot_credential(gateway->session->bot, "bot_token");
    return resumable(gateway) ? send_resume(gateway, token, error)
                              : send_identify(gateway, token, error);
}

static void begin_session(Gateway *gateway, const json_t *ready)
{
    json_object_set_new(gateway->cursor, "session",
                        json_pack("{s:s?, s:s?, s:i, s:s}", "id",
                                  json_get_text(ready, "session_id"), "url",
                                  json_get_text(ready, "resume_gateway_url"), "intents",
                                  gateway->intents, "api_base", gateway->session->bot->api_base));
    discord_feed_note_gap(gateway->cursor);
}

static bool on_dispatch(Gateway *gateway, const json_t *payload, GError **error)
{
    const char *type = json_get_text(payload, "t") ?: "";
    const json_t *data = json_object_get(payload, "d");
    bool is_ready = g_str_equal(type, "READY");

    if (is_ready)
        begin_session(gateway, data);
    else if (!discord_feed_take(gateway->session, gateway->cursor, type, data, &gateway->save_soon,
                                error))
        return false;
    gateway->is_live |= is_ready || g_str_equal(type, "RESUMED");

    json_t *sequence = json_object_get(payload, "s");
    if (json_is_integer(sequence))
        json_object_set(resumable(gateway), "sequence", sequence);
    gateway->unsaved = true;
    return !is_ready || save(gateway, error);
}

static bool on_payload(Gateway *gateway, const json_t *payload, GError **error)
{
    const json_t *data = json_object_get(payload, "d");
    switch (json_get_int(payload, "op")) {
    case OP_DISPATCH:
        return on_dispatch(gateway, payload, error);
    case OP_HELLO:
        return on_hello(gateway, data, error);
    case OP_HEARTBEAT:
        return send_heartbeat(gateway, error);
    case OP_HEARTBEAT_ACK:
        gateway->awaits_ack = false;
        return true;
    case OP_RECONNECT:
        return hang_up(gateway, "asks for a new connection", error);
    case OP_INVALID_SESSION:
        if (!json_is_true(data))
            forget_session(gateway);
        return hang_up(gateway, "has ended the session", error);
    default:
        return true;
    }
}

/* Events wait in the socket meanwhile. So do acknowledgements, which is why none is awaited. */
static bool close_gaps(Gateway *gateway, GError **error)
{
    while (gateway->beat_ms > 0 && resumable(gateway) && discord_feed_has_gap(gateway->cursor)) {
        if (!discord_feed_catch_up(gateway->session, gateway->cursor, error) ||
            !beat_if_due(gateway, error))
            return false;
        gateway->awaits_ack = false;
    }
    return true;
}

static bool take_next(Gateway *gateway, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t wait_ms = gateway->save_soon ? 0 : time_left_ms(gateway->next_beat) + 1;
    int count = websocket_receive(gateway->socket, wait_ms, text, error);
    if (count <= 0)
        return count == 0 && save(gateway, error);

    /* Reconnecting over one that cannot be read would only bring it again. */
    json_auto_t *payload = session_parse_frame(gateway->session, text);
    if (payload && !on_payload(gateway, payload, error))
        return false;
    if (gateway->is_live)
        session_contact(gateway->session);
    return true;
}

/* Ending */

/* Returns false if it is no use trying again soon. */
static bool heed_close_code(Gateway *gateway, int code, GError **error)
{
    const Session *session = gateway->session;
    switch (code) {
    case CLOSE_BAD_TOKEN:
        forget_session(gateway);
        return session_fail(session, error, PLATFORM_ERROR_UNAUTHORIZED,
                            "Discord's Gateway does not accept the bot token.");
    case CLOSE_NEEDS_SHARDS:
        return session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            "The bot is in too many servers for one connection.");
    case CLOSE_BAD_SHARD:
    case CLOSE_BAD_VERSION:
    case CLOSE_BAD_INTENTS:
        return session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            "Discord's Gateway refuses this version of Covey, with code %d.", code);
    case CLOSE_FORBIDDEN_INTENTS: /* just switched off, which the next load() will see */
    case CLOSE_NOT_AUTHENTICATED:
    case CLOSE_BAD_SEQUENCE:
    case CLOSE_TIMED_OUT:
        forget_session(gateway);
        return true;
    default:
        return true;
    }
}

/* Losing a working connection is routine, and no fault to report. */
static bool finish(Gateway *gateway, const GError *cause, GError **error)
{
    int code = gateway->socket ? websocket_close_code(gateway->socket) : 0;
    bool may_retry = heed_close_code(gateway, code, error);
    if (gateway->socket && websocket_is_overrun(gateway->socket)) {
        /* Resuming would bring the same message again, for ever. */
        g_warning("connector %s gives up its session: %s", gateway->session->bot->id.text,
                  cause->message);
        forget_session(gateway);
    }
    if (gateway->socket)
        save(gateway, NULL);
    if (!may_retry)
        return false;

    bool is_lost = error_is(cause, APP_ERROR_UPSTREAM);
    if (gateway->is_live && (is_lost || platform_error_is(cause, PLATFORM_ERROR_RETRY)) &&
        !discord_feed_has_gap(gateway->cursor))
        return true;
    if (is_lost)
        return session_fail(gateway->session, error, PLATFORM_ERROR_RETRY,
                            "Discord's Gateway cannot be reached. (%s)", cause->message);
    g_propagate_error(error, g_error_copy(cause));
    return false;
}

bool discord_listen(Session *session, GError **error)
{
    g_auto(Gateway) gateway = { .session = session };
    g_autoptr(GError) cause = NULL;
    if (load(&gateway, &cause) && connect_gateway(&gateway, &cause)) {
        gateway.next_beat = time_after_ms(settings.platform_ms);
        while (take_next(&gateway, &cause) && close_gaps(&gateway, &cause) &&
               beat_if_due(&gateway, &cause))
            continue;
    }
    return finish(&gateway, cause, error);
}
