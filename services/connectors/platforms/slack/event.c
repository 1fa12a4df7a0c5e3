#include "services/connectors/platforms/slack/event.h"

#include "common/text.h"
#include "services/connectors/platform.h"
#include "services/connectors/platforms/slack/text.h"

/* Only message events have a channel_type, so the id has to tell. */
static bool is_dm(const char *channel)
{
    return channel[0] == 'D';
}

/* thread_ts may be NULL. name tells this event from all others in the channel. A DM goes by its
 * person, since a command does not tell its channel. */
static void set_place(SlackEvent *event, const char *channel, const char *thread_ts,
                      const char *name)
{
    event->inbound.key = event->key = g_strconcat(channel, "/", name, NULL);
    event->inbound.conversation = event->conversation =
        is_dm(channel) && !thread_ts ? g_strdup(event->inbound.sender_id)
                                     : g_strjoin("/", channel, thread_ts, NULL);
    event->inbound.address = event->address =
        json_pack("{s:s, s:s*}", "channel", channel, "thread_ts", thread_ts);
    event->inbound.is_group = !is_dm(channel);
}

/* In a channel every message is in a thread, or would begin one. In a DM, only replies are. */
static const char *thread_of(const char *channel, const json_t *message)
{
    const char *ts = json_get_text(message, "ts");
    const char *thread_ts = json_get_text(message, "thread_ts") ?: ts;
    return is_dm(channel) && g_strcmp0(thread_ts, ts) == 0 ? NULL : thread_ts;
}

const char *slack_profile_name(const json_t *profile)
{
    const char *name = json_get_text(profile, "real_name");
    return text_is_blank(name) ? json_get_text(profile, "display_name") : name;
}

/* Messages */

/* An app_mention comes again, with `edited`, when its message is changed. */
static bool is_new_and_by_a_person(const json_t *message)
{
    static const char *const subtypes[] = { "file_share", "thread_broadcast", "me_message", NULL };
    const char *subtype = json_get_text(message, "subtype");
    return (!subtype || g_strv_contains(subtypes, subtype)) && !json_get_text(message, "bot_id") &&
           !json_object_get(message, "edited") && !json_has_text(message, "user", "USLACKBOT");
}

/* Events can come before identify() has worked. */
static const char *own_id(const Bot *bot, const json_t *payload)
{
    const json_t *installation = json_array_get(json_object_get(payload, "authorizations"), 0);
    return json_get_text(bot->identity, "user_id") ?: json_get_text(installation, "user_id");
}

/* A message that was forwarded with this one is only among its attachments. */
static void append_forwarded(GString *out, const json_t *attachments)
{
    for (size_t i = 0; i < json_array_size(attachments); i++) {
        const json_t *attachment = json_array_get(attachments, i);
        const char *text = json_get_text(attachment, "text");
        if (!text || !json_get_bool(attachment, "is_msg_unfurl"))
            continue;
        g_string_append_printf(out, "\n\n[Forwarded from %s]\n",
                               json_get_text(attachment, "author_name") ?: "Slack");
        slack_text_append(out, text, NULL);
    }
}

static json_t *list_files(const json_t *given)
{
    static const char *const kept[] = { "id", "name", "size", "is_external",
                                        "url_private_download" };
    json_t *files = json_array_size(given) > 0 ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *file = json_object();
        for (size_t k = 0; k < G_N_ELEMENTS(kept); k++)
            json_object_set(file, kept[k], json_object_get(json_array_get(given, i), kept[k]));
        json_array_append_new(files, file);
    }
    return files;
}

/* A mention comes as both an app_mention and a message, whose channel and ts make the same key. */
static void read_message(SlackEvent *event, const json_t *message, const char *self)
{
    const char *channel = json_get_text(message, "channel");
    const char *ts = json_get_text(message, "ts");
    const char *user = json_get_text(message, "user");
    if (!channel || !ts || !user || g_strcmp0(user, self) == 0 || !is_new_and_by_a_person(message))
        return;

    const char *source = json_get_text(message, "text") ?: "";
    g_autofree char *addressee = slack_text_addressee(source);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_mention = json_has_text(message, "type", "app_mention");
    is_mention |= slack_text_append(text, source, is_mention && !self ? addressee : self);

    /* A reply in one of the bot's threads is for the bot, unless it opens with someone's name. */
    bool is_direct = is_mention || is_dm(channel);
    bool is_reply = json_get_text(message, "thread_ts") && !json_has_text(message, "thread_ts", ts);
    if (!is_direct && (!is_reply || addressee))
        return;
    bool answers_bot = self && json_has_text(message, "parent_user_id", self);

    append_forwarded(text, json_object_get(message, "attachments"));
    event->text = g_strstrip(g_string_free(g_steal_pointer(&text), false));
    event->files = list_files(json_object_get(message, "files"));
    event->inbound = (Inbound){
        .is_called_in = is_reply,
        .meant = is_direct || answers_bot ? MEANT_SURELY : MEANT_IF_KNOWN,
        .sender_id = user,
        .sender_name = slack_profile_name(json_object_get(message, "user_profile")),
        .message_id = ts,
        .text = event->text,
        .files = event->files,
    };
    set_place(event, channel, thread_of(channel, message), ts);
}

/* Buttons and commands */

static void read_press(SlackEvent *event, const json_t *payload)
{
    const json_t *action = json_array_get(json_object_get(payload, "actions"), 0);
    const json_t *message = json_object_get(payload, "message");
    const char *channel = json_get_text(json_object_get(payload, "channel"), "id");
    const char *user = json_get_text(json_object_get(payload, "user"), "id");
    const char *value = json_get_text(action, "value");
    if (!channel || !user || !value)
        return;

    event->context = json_pack("{s:s}", "user", user);
    event->inbound = (Inbound){
        .meant = MEANT_SURELY,
        .sender_id = user,
        .message_id = json_get_text(message, "ts"),
        .button = value,
        .context = event->context,
    };
    g_autofree char *name = g_strjoin("/", user, value, json_get_text(action, "action_ts"), NULL);
    set_place(event, channel, thread_of(channel, message), name);
}

static const char *command_named(const char *text)
{
    g_autofree char *word = g_strstrip(g_strdup(text + strspn(text, " /")));
    const ChatCommand *command = chat_command_named(word);
    return command ? command->name : "help";
}

/* Slack allows no slash command in a thread, and in a channel every chat is one. */
static json_t *point_to_threads(const char *command)
{
    return json_pack("{s:s, s:o}", "response_type", "ephemeral", "text",
                     json_sprintf("In a channel, each thread is a chat of its own. In the thread, "
                                  "mention me and then write `/%s`.",
                                  command));
}

static void read_command(SlackEvent *event, const json_t *payload)
{
    const char *channel = json_get_text(payload, "channel_id");
    const char *user = json_get_text(payload, "user_id");
    const char *trigger = json_get_text(payload, "trigger_id");
    const char *response_url = json_get_text(payload, "response_url");
    if (!channel || !user || !trigger || !response_url)
        return;

    const char *command = command_named(json_get_text(payload, "text") ?: "");
    if (!is_dm(channel) && !g_str_equal(command, "help") && !g_str_equal(command, "link")) {
        event->answer = point_to_threads(command);
        return;
    }
    event->text = g_strconcat("/", command, NULL);
    event->context = json_pack("{s:s}", "response_url", response_url);
    event->inbound = (Inbound){
        .meant = MEANT_SURELY,
        .sender_id = user,
        .text = event->text,
        .context = event->context,
    };
    set_place(event, channel, NULL, trigger);

    /* It may have been typed to another person, where the bot cannot post. Nothing in it says. */
    if (is_dm(channel)) {
        json_object_del(event->address, "channel");
        json_object_set_new(event->address, "user", json_string(user));
    }
}

void slack_event_read(SlackEvent *event, const Bot *bot, const json_t *payload)
{
    const json_t *inner = json_object_get(payload, "event");
    if (json_has_text(inner, "type", "message") || json_has_text(inner, "type", "app_mention"))
        read_message(event, inner, own_id(bot, payload));
    else if (json_has_text(payload, "type", "block_actions"))
        read_press(event, payload);
    else if (json_get_text(payload, "command"))
        read_command(event, payload);
    else if (json_has_text(payload, "type", "url_verification"))
        event->answer = json_pack("{s:s*}", "challenge", json_get_text(payload, "challenge"));
}

void slack_event_clear(SlackEvent *event)
{
    g_free(event->key);
    g_free(event->conversation);
    g_free(event->text);
    json_decref(event->answer);
    json_decref(event->address);
    json_decref(event->files);
    json_decref(event->context);
}

json_t *slack_event_take(Db *db, const Bot *bot, const json_t *payload, GError **error)
{
    g_auto(SlackEvent) event = { 0 };
    slack_event_read(&event, bot, payload);
    if (event.inbound.key && !inbox_add(db, bot, &event.inbound, error))
        return NULL;
    return json_incref(event.answer ?: json_null());
}
