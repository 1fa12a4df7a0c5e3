/* telegram.c - Telegram's row, and setting a bot up. */
#include "services/connectors/platforms/telegram/telegram.h"

#include "services/connectors/platforms/telegram/api.h"
#include "services/connectors/platforms/telegram/dialect.h"
#include "services/connectors/platforms/telegram/incoming.h"
#include "services/connectors/platforms/telegram/outgoing.h"
#include "services/connectors/platforms/telegram/update.h"

#define BOTFATHER "https://t.me/BotFather"

static json_t *guide(const Bot *bot)
{
    const char *url = json_get_text(bot->identity, "url");
    g_autofree char *group_url = url ? g_strconcat(url, "?startgroup=covey", NULL) : NULL;
    json_t *steps = json_array();
    guide_add_step(steps, "Send BotFather this command, and choose the bot's name.", BOTFATHER,
                   "/newbot");
    guide_add_step(steps,
                   "It answers with the bot token: enter that below. Covey sets up the rest: the "
                   "commands, and a webhook or polling.",
                   NULL, NULL);
    guide_add_step(
        steps,
        "Open the bot and press Start. It answers with a code that links you to your account.", url,
        NULL);
    guide_add_step(
        steps,
        "For groups, first send BotFather this command and choose Disable, so that the bot "
        "hears when it is mentioned.",
        BOTFATHER, "/setprivacy");
    guide_add_step(steps, "Add the bot to a group, and mention it.", group_url, NULL);
    return steps;
}

static json_t *identify(Session *session, GError **error)
{
    json_auto_t *me = telegram_call(session, &(TelegramCall){ .method = "getMe" }, error);
    const char *username = json_get_text(me, "username");
    if (me && !username)
        session_fail(session, error, PLATFORM_ERROR_RETRY,
                     "Telegram did not say what the bot is called.");
    if (!username)
        return NULL;

    return json_pack("{s:I, s:s, s:o, s:o, s:b, s:b}", "id", (json_int_t)json_get_int(me, "id"),
                     "username", username, "name", json_sprintf("@%s", username), "url",
                     json_sprintf("https://t.me/%s", username), "joins_groups",
                     json_get_bool(me, "can_join_groups"), "hears_groups",
                     json_get_bool(me, "can_read_all_group_messages"));
}

static json_t *describe_command(const char *name, const char *about)
{
    return json_pack("{s:s, s:s}", "command", name, "description", about);
}

/* They are set only if they differ, since this runs at every start. */
static bool register_commands(Session *session, GError **error)
{
    json_auto_t *commands =
        json_pack("[o]", describe_command(ASK_COMMAND, "Ask something, in a group"));
    for (const ChatCommand *command = chat_commands; command->name; command++)
        json_array_append_new(commands, describe_command(command->name, command->about));

    json_auto_t *params = json_pack("{s:O}", "commands", commands);
    json_auto_t *present =
        telegram_call(session, &(TelegramCall){ .method = "getMyCommands" }, error);
    return present &&
           (json_equal(present, commands) ||
            telegram_do(session, &(TelegramCall){ "setMyCommands", .params = params }, error));
}

/* Commands work without their menu, so a refusal or a rate limit must not keep the bot deaf. */
static bool enrol(Session *session, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (register_commands(session, &cause) || session->retry_after_ms > 0 ||
        platform_error_is(cause, PLATFORM_ERROR_REFUSED))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static void check(Session *session, json_t *findings)
{
    const json_t *identity = session->bot->identity;
    finding_try(findings, session, "Webhook", telegram_check_delivery);
    finding_try(findings, session, "Commands", register_commands);
    if (json_get_bool(identity, "joins_groups"))
        finding_add(
            findings, "Privacy mode",
            json_get_bool(identity, "hears_groups")
                ? NULL
                : "In groups the bot hears /" ASK_COMMAND
                  " and replies, but not mentions. Make it an "
                  "admin there; or send BotFather /setprivacy, choose Disable, and add it to each "
                  "group again. Direct messages are not affected.");
}

/* A webhook too needs watching. */
static bool listens(const Bot *bot G_GNUC_UNUSED)
{
    return true;
}

const Platform telegram_platform = {
    .kind = "telegram",
    .label = "Telegram",
    .api_base = "https://api.telegram.org",
    .credentials =
        SHAPE({ "bot_token", FIELD_SECRET, .about = "The token that BotFather gives a new bot." }),
    .dialect = &telegram_dialect,
    .max_upload_bytes = 50000000,
    .typing_ms = 4500,
    .edit_ms = 1500,

    .guide = guide,
    .identify = identify,
    .enrol = enrol,
    .check = check,

    .receive = telegram_receive,
    .listens = listens,
    .listen = telegram_listen,
    .download = telegram_download,

    .post = telegram_post,
    .edit = telegram_edit,
    .upload = telegram_upload,
    .typing = telegram_typing,
};
