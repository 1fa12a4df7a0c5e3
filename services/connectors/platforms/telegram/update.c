#include "services/connectors/platforms/telegram/update.h"

#include "services/connectors/platforms/telegram/address.h"
#include "services/connectors/platforms/telegram/content.h"

#include <inttypes.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Telegram gives a message up after a day, so one this old is a replay. The inbox remembers keys
 * for longer. */
enum { STALE_SECONDS = 2 * 24 * 60 * 60 };

typedef enum { COMMAND_NONE, COMMAND_OURS, COMMAND_ANOTHER_BOTS } CommandKind;

static const char *keep_text(Update *update, char *text)
{
    g_ptr_array_add(update->texts, text);
    return text;
}

static json_t *keep_value(Update *update, json_t *value)
{
    json_array_append_new(update->values, value);
    return value;
}

static void set_address(Update *update, json_t *address)
{
    update->inbound.address = keep_value(update, address);
    update->inbound.conversation = keep_text(update, telegram_conversation_at(address));
    update->inbound.is_group = telegram_is_group(address);
}

/* False unless a person did it, in a chat of their own or a group. A channel's direct messages look
 * like a group, but their writers cannot see one another. */
static bool set_origin(Update *update, const json_t *from, const json_t *message)
{
    const json_t *chat = json_object_get(message, "chat");
    if (json_get_int(from, "id") <= 0 || json_get_bool(from, "is_bot") ||
        json_get_int(chat, "id") == 0 || json_has_text(chat, "type", "channel") ||
        json_get_bool(chat, "is_direct_messages"))
        return false;

    Inbound *inbound = &update->inbound;
    set_address(update, telegram_address_of(message));
    inbound->message_id = keep_text(update, telegram_message_id(inbound->address, message));
    inbound->sender_id = keep_text(update, g_strdup_printf("%" PRId64, json_get_int(from, "id")));
    inbound->sender_name = keep_text(update, telegram_name_of(from));
    return true;
}

/* Commands */

/* Turns Telegram's forms of a command into the core's. Opening the bot sends /start, perhaps with a
 * word from the link. */
static CommandKind read_command(GString *text, const char *username)
{
    const size_t name_length = text->str[0] == '/' ? strspn(text->str + 1, NAME_CHARACTERS) : 0;
    const char *suffix = text->str + 1 + name_length;
    if (name_length == 0)
        return COMMAND_NONE;
    const size_t suffix_length = *suffix == '@' ? 1 + strspn(suffix + 1, NAME_CHARACTERS) : 0;
    if (suffix[suffix_length] && !g_ascii_isspace(suffix[suffix_length]))
        return COMMAND_NONE;
    if (suffix_length > 0 && !telegram_names(suffix, suffix_length, username))
        return COMMAND_ANOTHER_BOTS;

    g_autofree char *name = g_ascii_strdown(text->str + 1, (gssize)name_length);
    g_string_erase(text, suffix - text->str, (gssize)suffix_length);
    if (g_str_equal(name, "start"))
        g_string_assign(text, "/help");
    else if (g_str_equal(name, ASK_COMMAND))
        g_string_erase(text, 0, (gssize)(1 + name_length + strspn(suffix, " \n")));
    else if (suffix_length == 0 && (*suffix || !chat_command_named(name)))
        return COMMAND_NONE;
    return COMMAND_OURS;
}

/* Messages */

/* Telegram presents any other message in a topic as a reply to the notice that began the topic. */
static const json_t *parent_of(const json_t *message)
{
    const json_t *parent = json_object_get(message, "reply_to_message");
    return json_object_get(parent, "forum_topic_created") ? NULL : parent;
}

static bool is_from(const json_t *message, const json_t *identity)
{
    return message &&
           json_get_int(json_object_get(message, "from"), "id") == json_get_int(identity, "id");
}

/* Who wrote a message, or the one that a MessageOrigin tells of. Caller frees. */
static char *author_of(const json_t *source)
{
    static const char *const fields[] = { "sender_chat", "from", "sender_user", "chat" };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (json_object_get(source, fields[i]))
            return telegram_name_of(json_object_get(source, fields[i]));
    return g_strdup(json_get_text(source, "sender_user_name") ?: "Someone");
}

static void prepend_quote(GString *text, const json_t *source, const char *words)
{
    g_autofree char *name = author_of(source);
    g_auto(GStrv) lines = g_strsplit(words, "\n", -1);
    g_autofree char *quoted = g_strjoinv("\n> ", lines);
    g_autofree char *whole = g_strdup_printf("> %s: %s\n\n", name, quoted);
    g_string_prepend(text, whole);
}

/* "Summarise this" needs the message that it answers. The model knows what the bot has said, so of
 * that it gets only a passage that was picked out. */
static void add_parent(GString *text, json_t *files, const json_t *message, const json_t *identity)
{
    const json_t *parent = parent_of(message);
    const json_t *source = json_object_get(message, "quote");
    if (parent && !is_from(parent, identity)) {
        source = source ?: parent;
        telegram_add_file(files, parent);
    }
    /* The words are not the parent's sender's if it was forwarded, or is in another chat. */
    const json_t *origin =
        json_object_get(parent, "forward_origin")
            ?: json_object_get(json_object_get(message, "external_reply"), "origin");
    g_autofree char *words = telegram_text_of(source, NULL, NULL);
    if (*words)
        prepend_quote(text, origin ?: parent, words);
}

/* Another's words neither call on the bot nor command it. */
static char *quote_forwarded(const json_t *message, const json_t *origin)
{
    g_autofree char *words = telegram_text_of(message, NULL, NULL);
    GString *text = g_string_new(NULL);
    if (*words)
        prepend_quote(text, origin, words);
    return g_string_free(text, false);
}

/* Sets text and files. Returns whether the message calls on the bot. */
static bool read_content(Update *update, const json_t *message, const json_t *identity)
{
    Inbound *inbound = &update->inbound;
    json_t *files = keep_value(update, json_array());
    inbound->files = files;
    telegram_add_file(files, message);

    const json_t *origin = json_object_get(message, "forward_origin");
    if (origin) {
        inbound->text = keep_text(update, g_strchomp(quote_forwarded(message, origin)));
        return false;
    }

    const char *username = json_get_text(identity, "username");
    bool is_mentioned = false;
    g_autofree char *written = telegram_text_of(message, username, &is_mentioned);
    GString *text = g_string_new(written);
    const CommandKind command = read_command(text, username);
    const bool is_for_core = command == COMMAND_OURS && text->str[0] == '/';
    if (!is_for_core && (*written || is_mentioned || !inbound->album))
        add_parent(text, files, message, identity);
    inbound->text = keep_text(update, g_strchomp(g_string_free(text, false)));

    if (command != COMMAND_NONE)
        return command == COMMAND_OURS;
    return is_mentioned || is_from(parent_of(message), identity);
}

/* A notice, such as of a join or a pin, has none of what a person writes. */
static bool has_content(const json_t *message)
{
    g_autofree char *text = telegram_text_of(message, NULL, NULL);
    json_auto_t *files = json_array();
    telegram_add_file(files, message);
    return *text || json_array_size(files) > 0;
}

/* Update ids restart after a quiet week, so the key is the message's own id. Another bot, whose
 * token may replace this one's, counts the same person's messages apart. */
static UpdateKind read_message(Update *update, const json_t *message, const json_t *identity)
{
    Inbound *inbound = &update->inbound;
    if (json_object_get(message, "sender_chat") || !has_content(message) ||
        !set_origin(update, json_object_get(message, "from"), message))
        return UPDATE_IGNORED;

    inbound->key = keep_text(update, g_strdup_printf("%" PRId64 " %s", json_get_int(identity, "id"),
                                                     inbound->message_id));
    inbound->album = json_get_text(message, "media_group_id");
    const bool is_meant = read_content(update, message, identity) || !inbound->is_group;
    inbound->meant = is_meant ? MEANT_SURELY : MEANT_IF_ALBUM;
    return is_meant || inbound->album ? UPDATE_INBOUND : UPDATE_IGNORED;
}

static UpdateKind read_press(Update *update, const json_t *query)
{
    Inbound *inbound = &update->inbound;
    const char *id = json_get_text(query, "id");
    if (!id ||
        !set_origin(update, json_object_get(query, "from"), json_object_get(query, "message")))
        return UPDATE_IGNORED;

    inbound->key = keep_text(update, g_strconcat("press ", id, NULL));
    inbound->meant = MEANT_SURELY;
    inbound->button = json_get_text(query, "data") ?: "";
    inbound->context = keep_value(update, json_pack("{s:s}", "callback_query_id", id));
    return UPDATE_INBOUND;
}

static UpdateKind read_migration(Update *update, json_int_t from, json_int_t to)
{
    json_auto_t *former = json_pack("{s:I}", "chat_id", from);
    update->former = keep_text(update, telegram_conversation_at(former));
    set_address(update, json_pack("{s:I}", "chat_id", to));
    return UPDATE_MIGRATION;
}

UpdateKind telegram_read_update(Update *update, const json_t *json, const json_t *identity,
                                int64_t now)
{
    update->texts = g_ptr_array_new_with_free_func(g_free);
    update->values = json_array();

    const json_t *query = json_object_get(json, "callback_query");
    const json_t *message = json_object_get(json, "message");
    if (query)
        return read_press(update, query);
    if (json_get_int(message, "date") < now - STALE_SECONDS)
        return UPDATE_IGNORED;

    /* Both chats get a notice of it, and either may come first. */
    const int64_t chat_id = json_get_int(json_object_get(message, "chat"), "id");
    const int64_t from = json_get_int(message, "migrate_from_chat_id");
    const int64_t to = json_get_int(message, "migrate_to_chat_id");
    if (from || to)
        return read_migration(update, from ?: chat_id, to ?: chat_id);
    return read_message(update, message, identity);
}

void telegram_clear_update(Update *update)
{
    g_clear_pointer(&update->texts, g_ptr_array_unref);
    g_clear_pointer(&update->values, json_decref);
}
