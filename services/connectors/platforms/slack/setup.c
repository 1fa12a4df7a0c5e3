/* setup.c - The app's manifest, the steps that install it, and what can be wrong with it. */
#include "services/connectors/platforms/slack/api.h"
#include "services/connectors/platforms/slack/event.h"
#include "services/connectors/platforms/slack/slack.h"

#define APP_NAME "Covey"
#define APPS_URL "https://api.slack.com/apps"
#define NO_PUBLIC_URL                                                                              \
    "Slack sends webhooks only to a public address. Set COVEY_PUBLIC_URL, or give an app_token to use Socket Mode."

static const struct {
    const char *name;
    const char *event; /* that it brings, if any */
} scopes[] = {
    { "app_mentions:read", "app_mention" },
    { "channels:history", "message.channels" },
    { "groups:history", "message.groups" },
    { "im:history", "message.im" },
    { "im:write", NULL },
    { "mpim:history", "message.mpim" },
    { "chat:write", NULL },
    { "commands", NULL },
    { "files:read", NULL },
    { "files:write", NULL },
    { "reactions:write", NULL },
    { "users:read", NULL },
};

/* Left to choose, it goes by the credentials, and before there are any by whether Slack could call.
 */
bool slack_listens(const Bot *bot)
{
    if (bot->transport != TRANSPORT_AUTO)
        return bot->transport == TRANSPORT_CONNECTION;
    if (bot_credential(bot, "app_token"))
        return true;
    return !bot_credential(bot, "signing_secret") &&
           !g_str_has_prefix(bot->webhook_url ?: "", "https:");
}

/* The guide */

static json_t *slash_command(const char *url)
{
    g_autoptr(GString) hint = g_string_new(NULL);
    for (const ChatCommand *command = chat_commands; command->name; command++)
        g_string_append_printf(hint, "%s%s", hint->len > 0 ? " | " : "", command->name);
    return json_pack("{s:s, s:s, s:s, s:s*}", "command", SLACK_COMMAND, "description",
                     "Manage your chat with Covey", "usage_hint", hint->str, "url", url);
}

static json_t *features_new(const char *url)
{
    json_t *bot = json_pack("{s:s, s:b}", "display_name", APP_NAME, "always_online", true);
    json_t *home = json_pack("{s:b, s:b}", "messages_tab_enabled", true,
                             "messages_tab_read_only_enabled", false);
    return json_pack("{s:o, s:o, s:[o]}", "bot_user", bot, "app_home", home, "slash_commands",
                     slash_command(url));
}

static json_t *settings_new(const char *url)
{
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        if (scopes[i].event)
            json_array_append_new(names, json_string(scopes[i].event));

    json_t *events = json_pack("{s:s*, s:o}", "request_url", url, "bot_events", names);
    json_t *buttons = json_pack("{s:s*, s:b}", "request_url", url, "is_enabled", true);
    return json_pack("{s:o, s:o, s:b, s:b}", "event_subscriptions", events, "interactivity",
                     buttons, "socket_mode_enabled", !url, "token_rotation_enabled", false);
}

/* url is NULL for Socket Mode. */
static json_t *manifest_new(const char *url)
{
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        json_array_append_new(names, json_string(scopes[i].name));

    json_t *display =
        json_pack("{s:s, s:s}", "name", APP_NAME, "description", "Your team's AI agent");
    json_t *oauth = json_pack("{s:{s:o}}", "scopes", "bot", names);
    return json_pack("{s:o, s:o, s:o, s:o}", "display_information", display, "features",
                     features_new(url), "oauth_config", oauth, "settings", settings_new(url));
}

static void add_creation(json_t *steps, const char *webhook_url)
{
    json_auto_t *manifest = manifest_new(webhook_url);
    g_autofree char *indented = json_dumps(manifest, JSON_INDENT(2));
    g_autofree char *compact = json_format(manifest);
    g_autoptr(GString) link = g_string_new(APPS_URL "?new_app=1&manifest_json=");
    g_string_append_uri_escaped(link, compact, NULL, false);
    guide_add_step(
        steps,
        "Create the Slack app: open this link, which holds the manifest, pick your workspace and confirm.",
        link->str, indented);
}

json_t *slack_guide(const Bot *bot)
{
    bool listens = slack_listens(bot);
    g_autofree char *example =
        g_strconcat("https://covey.example.com" HOOK_PATH, bot->id.text, NULL);
    const char *url = listens ? NULL : bot->webhook_url ?: example;

    json_t *steps = json_array();
    if (url == example)
        guide_add_step(
            steps,
            "Set COVEY_PUBLIC_URL to the address at which Slack can reach Covey. Until then, "
            "these steps have covey.example.com in its place.",
            NULL, NULL);
    add_creation(steps, url);
    guide_add_step(
        steps,
        "Under Install App, install it to the workspace. Enter the Bot User OAuth Token below as the bot token.",
        APPS_URL, NULL);
    if (listens) {
        guide_add_step(
            steps,
            "Under Basic Information, generate an App-Level Token with this scope. Enter it below as the app token.",
            APPS_URL, "connections:write");
    } else {
        guide_add_step(
            steps, "Under Basic Information, show the Signing Secret. Enter it below, and save.",
            APPS_URL, NULL);
        guide_add_step(
            steps,
            "Under Event Subscriptions, press Retry beside this Request URL. Once it says Verified, save the changes.",
            APPS_URL, url);
    }
    guide_add_step(
        steps,
        "Send the bot a direct message, and enter the code that it answers with. To use it in a channel, invite it there.",
        NULL, "/invite @" APP_NAME);
    return steps;
}

/* Starting, and the check */

json_t *slack_identify(Session *session, GError **error)
{
    if (g_str_has_prefix(bot_credential(session->bot, "bot_token"), "xoxp-")) {
        session_fail(
            session, error, PLATFORM_ERROR_UNAUTHORIZED,
            "That token would speak as a person. Give the bot's, which begins with xoxb-.");
        return NULL;
    }
    json_auto_t *self = slack_call(session, SLACK_AUTH_TEST, NULL, error);
    if (!self)
        return NULL;

    const char *id = json_get_text(self, "user_id");
    const char *team = json_get_text(self, "team_id");
    g_autofree char *url =
        id && team ? g_strdup_printf("https://slack.com/app_redirect?channel=%s&team=%s", id, team)
                   : NULL;
    return json_pack("{s:s, s:s*, s:s*}", "name", json_get_text(self, "user") ?: "Slack bot",
                     "user_id", id, "url", url);
}

/* The manifest has registered everything, so all that is left is to be able to receive. */
bool slack_enrol(Session *session, GError **error)
{
    const Bot *bot = session->bot;
    bool listens = slack_listens(bot);
    const char *needed = listens ? "app_token" : "signing_secret";
    if (bot_credential(bot, needed))
        return true;
    if (bot->transport == TRANSPORT_AUTO)
        return session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            "Give a signing_secret for webhooks, or an app_token for Socket Mode.");
    return session_fail(session, error, PLATFORM_ERROR_REFUSED, "Give the %s, which %s.", needed,
                        listens ? "Socket Mode needs" : "webhooks need");
}

static bool check_scopes(Session *session, GError **error)
{
    json_auto_t *self = slack_call(session, SLACK_AUTH_TEST, NULL, error);
    if (!self)
        return false;

    g_auto(GStrv) granted = g_strsplit_set(json_get_text(self, "scopes") ?: "", ", ", -1);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        if (!g_strv_contains((const char *const *)granted, scopes[i].name))
            g_string_append_printf(missing, "%s%s", missing->len > 0 ? ", " : "", scopes[i].name);
    return missing->len == 0 ||
           session_fail(session, error, PLATFORM_ERROR_REFUSED,
                        "Under OAuth & Permissions, add %s. Then reinstall the app.", missing->str);
}

/* It asks for a socket but does not open it, which would take events from the one at work. */
static bool check_socket_mode(Session *session, GError **error)
{
    return slack_enrol(session, error) && slack_do(session, SLACK_OPEN_CONNECTION, NULL, error);
}

static bool check_webhooks(Session *session, GError **error)
{
    return slack_enrol(session, error) &&
           (session->bot->webhook_url ||
            session_fail(session, error, PLATFORM_ERROR_REFUSED, NO_PUBLIC_URL));
}

void slack_check(Session *session, json_t *findings)
{
    finding_try(findings, session, "Scopes", check_scopes);
    if (slack_listens(session->bot))
        finding_try(findings, session, "Socket Mode", check_socket_mode);
    else
        finding_try(findings, session, "Webhooks", check_webhooks);
}
