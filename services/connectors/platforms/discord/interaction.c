#include "services/connectors/platforms/discord/interaction.h"

#include "services/connectors/freshness.h"
#include "services/connectors/platforms/discord/api.h"
#include "services/connectors/platforms/discord/event.h"

#include <sodium.h>

enum { RESPONSE_PONG = 1, RESPONSE_DEFERRED_MESSAGE = 5, RESPONSE_DEFERRED_UPDATE = 6 };
enum { FLAG_EPHEMERAL = 1 << 6 };
enum { FIRST_RESPONSE_MS = 3000, EARLY_RETRY_MS = 250 };

static json_t *deferral(const Event *event)
{
    if (event->inbound.button)
        return json_pack("{s:i}", "type", RESPONSE_DEFERRED_UPDATE);
    return json_pack("{s:i, s:{s:i}}", "type", RESPONSE_DEFERRED_MESSAGE, "data", "flags",
                     FLAG_EPHEMERAL);
}

/* By webhook */

static bool from_hex(const char *hex, unsigned char *bytes, size_t size)
{
    size_t length = 0;
    return sodium_hex2bin(bytes, size, hex, strlen(hex), NULL, &length, NULL) == 0 &&
           length == size;
}

static bool is_signed(const char *public_key, const char *hex, const char *timestamp, GBytes *body)
{
    unsigned char key[crypto_sign_PUBLICKEYBYTES];
    unsigned char signature[crypto_sign_BYTES];
    if (!from_hex(public_key, key, sizeof key) || !from_hex(hex, signature, sizeof signature))
        return false;

    g_autoptr(GString) text = g_string_new(timestamp);
    g_string_append_len(text, g_bytes_get_data(body, NULL), (gssize)g_bytes_get_size(body));
    return crypto_sign_verify_detached(signature, (unsigned char *)text->str, text->len, key) == 0;
}

static bool authenticate(const Bot *bot, const Request *request, GError **error)
{
    const char *public_key = json_get_text(bot->identity, "public_key");
    const char *signature = request_param(request, "HTTP_X_SIGNATURE_ED25519");
    const char *timestamp = request_param(request, "HTTP_X_SIGNATURE_TIMESTAMP");
    if (!public_key)
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "This connector has yet to learn its application's public key from Discord.");
    if (!is_fresh(timestamp, time(NULL)))
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "X-Signature-Timestamp is missing, or over five minutes from this clock.");
    return is_signed(public_key, signature, timestamp, request->upload) ||
           fail(error, APP_ERROR_UNAUTHENTICATED, "X-Signature-Ed25519 is missing or wrong.");
}

json_t *discord_receive(const Bot *bot, Request *request, GError **error)
{
    if (!authenticate(bot, request, error))
        return NULL;

    size_t length = 0;
    const char *bytes = g_bytes_get_data(request->upload, &length);
    json_auto_t *interaction = json_parse(bytes ?: "", length, error);
    if (!interaction)
        return NULL;
    if (json_get_int(interaction, "type") == INTERACTION_PING)
        return json_pack("{s:i}", "type", RESPONSE_PONG);

    g_auto(Event) event = { 0 };
    if (!discord_read_interaction(interaction, &event))
        return fail_null(error, APP_ERROR_INVALID, "Covey takes only slash commands and buttons.");
    return inbox_add(request->db, bot, &event.inbound, error) ? deferral(&event) : NULL;
}

/* Over the Gateway. There the deferral is no acknowledgement, since a crash replays the event all
 * the same. So it goes first, and the answer cannot overtake it. If it is too late, we still obey.
 */
bool discord_take_interaction(Session *session, const json_t *interaction, GError **error)
{
    g_auto(Event) event = { 0 };
    if (!discord_read_interaction(interaction, &event))
        return true;

    json_auto_t *response = deferral(&event);
    Call call = {
        .route = "POST /interactions/{}/{}/callback",
        .params = { event.inbound.key, json_get_text(event.context, "token") },
        .body = response,
        .interaction = event.inbound.key,
        .timeout_ms = FIRST_RESPONSE_MS,
    };
    discord_do(session, &call, NULL);
    return inbox_add(session->db, session->bot, &event.inbound, error);
}

/* Answering */

static bool is_young(const json_t *context)
{
    int64_t age = g_get_real_time() - json_get_int(context, "received_at");
    return age < FIRST_RESPONSE_MS * G_TIME_SPAN_MILLISECOND;
}

/* A command's answer replaces "thinking…". A button's original is the message that bears it, so its
 * answer is a follow-up. A second one of those is not worth guarding against. */
bool discord_answer(Session *session, const json_t *context, json_t *message, GError **error)
{
    bool is_command = json_get_bool(context, "is_command");
    if (!is_command)
        json_object_set_new(message, "flags",
                            json_integer(json_get_int(message, "flags") | FLAG_EPHEMERAL));

    Call call = {
        .route = is_command ? "PATCH /webhooks/{}/{}/messages/@original" : "POST /webhooks/{}/{}",
        .params = { json_get_text(session->bot->identity, "application_id"),
                    json_get_text(context, "token") },
        .body = message,
        .interaction = json_get_text(context, "id"),
    };
    if (discord_do(session, &call, error))
        return true;
    if (call.code != DISCORD_UNKNOWN_WEBHOOK || !is_young(context))
        return false;

    /* The answer has overtaken the webhook's response. */
    g_clear_error(error);
    session->retry_after_ms = EARLY_RETRY_MS;
    return session_fail(session, error, PLATFORM_ERROR_RETRY,
                        "Discord is not ready for the answer yet.");
}
