#include "services/connectors/platforms/discord/setup.h"

#include "common/text.h"
#include "services/connectors/platforms/discord/api.h"
#include "services/connectors/platforms/discord/event.h"

#define PORTAL "https://discord.com/developers/applications"

enum { COMMAND_SLASH = 1, INSTALLED_IN_SERVER = 0, USED_IN_SERVER = 0, USED_IN_BOT_DM = 1 };
enum { DESCRIPTION_CHARS = 100 };

static const struct {
    const char *name;
    int bit;
} permissions[] = {
    { "View Channels", 10 },         { "Send Messages", 11 },
    { "Attach Files", 15 },          { "Read Message History", 16 },
    { "Create Public Threads", 35 }, { "Send Messages in Threads", 38 },
};

static const char *application_id(const Bot *bot)
{
    return json_get_text(bot->identity, "application_id");
}

static char *invite_url(const char *application)
{
    guint64 bits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(permissions); i++)
        bits |= UINT64_C(1) << permissions[i].bit;
    return g_strdup_printf("https://discord.com/oauth2/authorize?client_id=%s"
                           "&scope=bot+applications.commands&permissions=%" G_GUINT64_FORMAT,
                           application, bits);
}

/* The guide */

json_t *discord_guide(const Bot *bot)
{
    const char *application = application_id(bot);
    g_autofree char *bot_page = application ? g_strdup_printf(PORTAL "/%s/bot", application) : NULL;
    g_autofree char *invite = application ? invite_url(application) : NULL;

    json_t *steps = json_array();
    guide_add_step(steps, "In Discord's Developer Portal, choose New Application and name it.",
                   PORTAL, NULL);
    guide_add_step(
        steps,
        "On its Bot page, switch on Message Content Intent. Without that, the bot reads only "
        "DMs and messages that mention it, even in its own threads.",
        bot_page, NULL);
    guide_add_step(steps,
                   "On the same page, choose Reset Token, and enter it below as the bot token.",
                   bot_page, NULL);
    guide_add_step(
        steps,
        invite ? "Invite the bot to your server."
               : "Invite the bot to your server. The link appears here once the token works.",
        invite, NULL);
    guide_add_step(
        steps,
        "Send the bot a DM, and enter the code that it answers with. In a channel, mention it.",
        json_get_text(bot->identity, "url"), NULL);
    return steps;
}

/* Starting */

json_t *discord_identify(Session *session, GError **error)
{
    json_auto_t *user = discord_call(session, &(Call){ .route = "GET /users/@me" }, error);
    json_auto_t *application = user ? discord_application(session, error) : NULL;
    if (!application)
        return NULL;

    const char *user_id = discord_id(user, "id");
    g_autofree char *url = g_strconcat("https://discord.com/users/", user_id, NULL);
    json_t *identity =
        json_pack("{s:s, s:s, s:s, s:s, s:s}", "name", json_get_text(user, "username"), "url", url,
                  "user_id", user_id, "application_id", discord_id(application, "id"), "public_key",
                  json_get_text(application, "verify_key"));
    if (!identity)
        session_fail(session, error, PLATFORM_ERROR_RETRY, "Discord did not say who the bot is.");
    return identity;
}

/* Only a command that is new counts towards Discord's daily limit. */
static bool register_commands(Session *session, GError **error)
{
    json_auto_t *commands = json_array();
    for (const ChatCommand *command = chat_commands; command->name; command++) {
        g_autofree char *about = text_summary(command->about, DESCRIPTION_CHARS);
        json_array_append_new(
            commands, json_pack("{s:i, s:s, s:s, s:[i], s:[i, i]}", "type", COMMAND_SLASH, "name",
                                command->name, "description", about, "integration_types",
                                INSTALLED_IN_SERVER, "contexts", USED_IN_SERVER, USED_IN_BOT_DM));
    }
    Call call = {
        .route = "PUT /applications/{}/commands",
        .params = { application_id(session->bot) },
        .body = commands,
    };
    return discord_do(session, &call, error);
}

/* NULL if interactions come over the Gateway. */
static const char *endpoint_of(const json_t *application)
{
    const char *url = json_get_text(application, "interactions_endpoint_url");
    return text_is_blank(url) ? NULL : url;
}

static bool is_own_endpoint(const Bot *bot, const char *url)
{
    g_autofree char *path = g_strconcat(HOOK_PATH, bot->id.text, NULL);
    return url && g_str_has_suffix(url, path);
}

/* Discord tries the address before it accepts it. Without a transport, the owner's choice stands.
 */
static bool register_endpoint(Session *session, const json_t *application, GError **error)
{
    const Bot *bot = session->bot;
    const char *present = endpoint_of(application);
    const char *wanted = present;
    if (bot->transport == TRANSPORT_WEBHOOK && bot->webhook_url)
        wanted = bot->webhook_url;
    else if (bot->transport == TRANSPORT_CONNECTION && is_own_endpoint(bot, present))
        wanted = NULL;
    if (g_strcmp0(wanted, present) == 0)
        return true;

    json_auto_t *body = json_pack("{s:s?}", "interactions_endpoint_url", wanted);
    return discord_do(session, &(Call){ .route = "PATCH /applications/@me", .body = body }, error);
}

/* What Discord refuses here does not stop the bot from talking, so it is left for the check. */
bool discord_enrol(Session *session, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *application = discord_application(session, &cause);
    if ((application && register_commands(session, &cause) &&
         register_endpoint(session, application, &cause)) ||
        platform_error_is(cause, PLATFORM_ERROR_REFUSED))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* The check */

/* Returns NULL after adding the failure as a finding. */
static json_t *look_up(Session *session, Call *call, json_t *findings, const char *name)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = discord_call(session, call, &error);
    if (!answer)
        finding_add(findings, name, error->message);
    return answer;
}

static char *missing_permissions(const json_t *server)
{
    enum { ADMINISTRATOR = 1 << 3 };
    guint64 bits = g_ascii_strtoull(json_get_text(server, "permissions") ?: "", NULL, 10);
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(permissions); i++)
        if (!(bits & (ADMINISTRATOR | UINT64_C(1) << permissions[i].bit)))
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", permissions[i].name);
    return g_string_free(names, names->len == 0);
}

static void check_servers(Session *session, json_t *findings)
{
    Call call = { .route = "GET /users/@me/guilds" };
    json_auto_t *servers = look_up(session, &call, findings, "Servers");
    if (!servers)
        return;

    g_autofree char *invite = invite_url(application_id(session->bot));
    g_autofree char *problem = NULL;
    if (json_array_size(servers) == 0)
        problem = g_strdup_printf("The bot is in no server yet. Invite it: %s", invite);
    for (size_t i = 0; i < json_array_size(servers) && !problem; i++) {
        const json_t *server = json_array_get(servers, i);
        g_autofree char *missing = missing_permissions(server);
        if (missing)
            problem = g_strdup_printf("In %s the bot lacks: %s. Invite it again: %s",
                                      json_get_text(server, "name") ?: "a server", missing, invite);
    }
    finding_add(findings, "Servers", problem);
}

static bool has_command(const json_t *commands, const char *name)
{
    size_t i = 0;
    const json_t *command = NULL;
    json_array_foreach (commands, i, command)
        if (json_has_text(command, "name", name))
            return true;
    return false;
}

static void check_commands(Session *session, json_t *findings)
{
    Call call = {
        .route = "GET /applications/{}/commands",
        .params = { application_id(session->bot) },
    };
    json_auto_t *commands = look_up(session, &call, findings, "Slash commands");
    if (!commands)
        return;

    const ChatCommand *command = chat_commands;
    while (command->name && has_command(commands, command->name))
        command++;
    g_autofree char *problem =
        command->name
            ? g_strdup_printf("Discord does not know /%s. Switch the connector off and on "
                              "to register it.",
                              command->name)
            : NULL;
    finding_add(findings, "Slash commands", problem);
}

static const char *endpoint_problem(const Bot *bot, const char *endpoint)
{
    if (endpoint && !is_own_endpoint(bot, endpoint))
        return "Commands and buttons go to another server. Clear the Interactions Endpoint URL on "
               "the General Information page of the application.";
    if (endpoint || bot->transport != TRANSPORT_WEBHOOK)
        return NULL;
    if (!bot->webhook_url)
        return "The webhook needs COVEY_PUBLIC_URL. Meanwhile the Gateway brings commands and "
               "buttons.";
    return "Discord has not accepted the webhook: COVEY_PUBLIC_URL must be an https address that it "
           "can reach. Meanwhile the Gateway brings commands and buttons.";
}

/* Doing without the content intent is a fair choice, so that is said but not faulted. */
static void check_application(Session *session, json_t *findings)
{
    Call call = { .route = "GET /applications/@me" };
    json_auto_t *application = look_up(session, &call, findings, "Application");
    if (!application)
        return;

    finding_add(findings, "Interactions", endpoint_problem(session->bot, endpoint_of(application)));
    finding_add(findings,
                discord_reads_content(application)
                    ? "Message Content Intent is on"
                    : "Message Content Intent is off: only DMs and mentions are read",
                NULL);
}

void discord_check(Session *session, json_t *findings)
{
    check_application(session, findings);
    check_commands(session, findings);
    check_servers(session, findings);
}
