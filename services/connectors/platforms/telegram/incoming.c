#include "services/connectors/platforms/telegram/incoming.h"

#include "common/secret.h"
#include "common/settings.h"
#include "services/connectors/platforms/telegram/api.h"
#include "services/connectors/platforms/telegram/update.h"

/* Telegram holds a poll for at most 50 s, tries a failing webhook again at least every two minutes,
 * and lets one be set once a second. */
enum { MAX_POLL_SECONDS = 50, RECENT_SECONDS = 180, SET_WEBHOOK_MS = 1100 };

/* How long a poll lasts, and how often the webhook is looked at: 30 s by default. */
static int64_t round_seconds(void)
{
    return CLAMP(2 * settings.platform_ms / 1000, 1, MAX_POLL_SECONDS);
}

/* Left out, this would stay as whatever used the bot last had set it. */
static json_t *allowed_updates(void)
{
    return json_pack("[s, s]", "message", "callback_query");
}

/* Fails only when the database does. */
static bool take_update(Db *db, const Bot *bot, const json_t *json, GError **error)
{
    g_auto(Update) update = { 0 };
    const UpdateKind kind = telegram_read_update(&update, json, bot->identity, time(NULL));
    if (kind == UPDATE_MIGRATION)
        return inbox_move_conversation(db, bot, update.former, update.inbound.conversation,
                                       update.inbound.address, error);
    return kind == UPDATE_IGNORED || inbox_add(db, bot, &update.inbound, error);
}

/* Polling */

/* Telegram forgets the updates before offset, so that moves past one only once it is committed. It
 * is sent in the next poll and no other: ids restart after a quiet week, and an old offset could
 * then confirm what we have never seen. Without one, we get all that is unconfirmed, and the inbox
 * knows any that it has had. */
static bool poll_once(Session *session, json_int_t seconds, json_int_t *offset, GError **error)
{
    json_auto_t *params = json_pack("{s:I, s:I, s:o}", "offset", *offset, "timeout", seconds,
                                    "allowed_updates", allowed_updates());
    const TelegramCall call = { "getUpdates", params, .extra_ms = round_seconds() * 1000 };
    json_auto_t *updates = telegram_call(session, &call, error);
    if (!updates)
        return false;

    *offset = 0;
    for (size_t i = 0; i < json_array_size(updates); i++) {
        const json_t *update = json_array_get(updates, i);
        if (!take_update(session->db, session->bot, update, error))
            return false;
        *offset = MIN(json_get_int(update, "update_id"), G_MAXINT) + 1;
    }
    session_contact(session);
    return true;
}

/* The first poll does not wait, so that health is known at once. */
static bool keep_polling(Session *session, GError **error)
{
    json_int_t offset = 0;
    if (!telegram_do(session, &(TelegramCall){ .method = "deleteWebhook" }, error) ||
        !poll_once(session, 0, &offset, error))
        return false;

    while (true) {
        /* A server that will not hold an empty poll must not make us spin. */
        const int64_t not_before = time_after_ms(settings.retry_ms);
        if (!poll_once(session, round_seconds(), &offset, error) ||
            !cancel_sleep(session->stop, offset ? 0 : MAX(time_left_ms(not_before), 0), error))
            return false;
    }
}

/* The webhook */

/* Nothing need be stored, and whoever had the bot's last token does not know it. Caller frees. */
static char *webhook_secret(const Bot *bot)
{
    g_autofree char *purpose =
        g_strjoin(" ", "telegram webhook", bot->id.text, bot_credential(bot, "bot_token"), NULL);
    return secret_derive(purpose);
}

json_t *telegram_receive(const Bot *bot, Request *request, GError **error)
{
    g_autofree char *secret = webhook_secret(bot);
    if (!secret_equal(request_param(request, "HTTP_X_TELEGRAM_BOT_API_SECRET_TOKEN"), secret))
        return fail_null(error, APP_ERROR_UNAUTHENTICATED, "The secret token is missing or wrong.");
    if (!bot->identity)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "This connector is still starting.");

    /* An update that we refused would hold up its chat for a day, so even nonsense is acknowledged.
     */
    size_t size = 0;
    const char *body = g_bytes_get_data(request->upload, &size);
    json_auto_t *update = size > 0 ? json_parse_within(body, size, TELEGRAM_MAX_DEPTH, NULL) : NULL;
    return take_update(request->db, bot, update, error) ? json_null() : NULL;
}

static bool set_webhook(Session *session, GError **error)
{
    const Bot *bot = session->bot;
    if (!bot->webhook_url)
        return session_fail(
            session, error, PLATFORM_ERROR_REFUSED,
            "A webhook needs COVEY_PUBLIC_URL. Set that, or set the transport to auto.");

    g_autofree char *secret = webhook_secret(bot);
    json_auto_t *params = json_pack("{s:s, s:s, s:o}", "url", bot->webhook_url, "secret_token",
                                    secret, "allowed_updates", allowed_updates());
    const TelegramCall call = { "setWebhook", params,
                                .rates = { { "webhook", .interval_ms = SET_WEBHOOK_MS } } };
    return telegram_do(session, &call, error);
}

/* PLATFORM_ERROR_GONE if updates are held up by an error since that time. Another program's address
 * may hold its secret, so it is not quoted. */
static bool inspect_webhook(Session *session, bool is_required, int64_t since, GError **error)
{
    json_auto_t *info =
        telegram_call(session, &(TelegramCall){ .method = "getWebhookInfo" }, error);
    if (!info)
        return false;

    const char *url = json_get_text(info, "url") ?: "";
    if (!*url && !is_required)
        return true;
    if (g_strcmp0(url, session->bot->webhook_url) != 0)
        return session_fail(
            session, error, PLATFORM_ERROR_RETRY,
            "The bot's webhook %s. If another program or connector uses this bot, stop "
            "it, or make a second bot.",
            *url ? "points elsewhere" : "is not set");
    if (json_get_int(info, "pending_update_count") > 0 &&
        json_get_int(info, "last_error_date") >= since)
        return session_fail(
            session, error, PLATFORM_ERROR_GONE,
            "Telegram cannot deliver to %s. Check that the internet can reach it, or set "
            "the transport to connection. (%s)",
            url, json_get_text(info, "last_error_message") ?: "no reason given");
    return true;
}

bool telegram_check_delivery(Session *session, GError **error)
{
    return inspect_webhook(session, session->bot->transport == TRANSPORT_WEBHOOK,
                           time(NULL) - RECENT_SECONDS, error);
}

/* A webhook that fails is silent, so we ask. Errors from before we began are no reason to give it
 * up, but if we cannot give it up, they are its health. */
static bool keep_webhook(Session *session, GError **error)
{
    const bool may_give_up = session->bot->transport == TRANSPORT_AUTO;
    const int64_t began = time(NULL);
    if (!set_webhook(session, error))
        return false;

    do {
        const int64_t recently = time(NULL) - RECENT_SECONDS;
        if (!inspect_webhook(session, true, may_give_up ? MAX(began, recently) : recently, error))
            return false;
        session_contact(session);
    } while (cancel_sleep(session->stop, round_seconds() * 1000, error));
    return false;
}

/* Only Telegram can tell whether an https address is public, so we let it try. */
bool telegram_listen(Session *session, GError **error)
{
    const Bot *bot = session->bot;
    if (bot->transport == TRANSPORT_WEBHOOK)
        return keep_webhook(session, error);
    if (bot->transport == TRANSPORT_CONNECTION ||
        !g_str_has_prefix(bot->webhook_url ?: "", "https://"))
        return keep_polling(session, error);

    g_autoptr(GError) cause = NULL;
    keep_webhook(session, &cause);
    if (!platform_error_is(cause, PLATFORM_ERROR_REFUSED) &&
        !platform_error_is(cause, PLATFORM_ERROR_GONE)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_message("connector %s turns to polling: %s", bot->id.text, cause->message);
    return keep_polling(session, error);
}
