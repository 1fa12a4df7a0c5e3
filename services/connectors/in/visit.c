#include "services/connectors/in/visit.h"

#include "common/outbox.h"

/* A DM's chat is its sender's. A group's belongs to the connector's owner, who can read the group
 * with the bot's credentials anyway. */
bool visit_begin(Visit *visit, GError **error)
{
    const json_t *event = visit->event;
    if (!sender_find(visit->db, visit->bot, json_get_text(event, "sender_id"),
                     json_get_text(event, "sender_name"), &visit->sender, error))
        return false;
    visit->chat_owner = visit_is_in_group(visit) ? visit->bot->owner : visit->sender.user;

    /* A stranger cannot make the bot listen to what others say next. */
    bool is_called_in = json_get_bool(event, "is_called_in") || !sender_is_admitted(&visit->sender);
    g_autofree char *address = json_format(json_object_get(event, "address"));
    g_autoptr(PGresult) rows = db_query_one(
        visit->db,
        "WITH v AS (INSERT INTO conversations (id, connector_id, address, is_group, is_called_in,"
        "  identity_id)"
        "  VALUES ($1, $2, $3, $4, $6, $7) ON CONFLICT (id)"
        "  DO UPDATE SET is_group = $4, identity_id = $7 RETURNING chat_id)"
        " SELECT CASE WHEN connector_lends(k.id, k.agent_id) THEN k.agent_id END AS agent_id,"
        " connector_room(k) AS room_id,"
        " (SELECT id FROM chats WHERE id = v.chat_id AND agent_id = k.agent_id"
        "  AND owner_id = nullif($5, '')::uuid AND one_off = $4) AS chat_id"
        " FROM v, connectors k WHERE k.id = $2",
        DB_ARGS(visit->conversation_id, visit->bot->id.text, address,
                DB_BOOL(visit_is_in_group(visit)), visit->chat_owner.text, DB_BOOL(is_called_in),
                visit_is_in_group(visit) ? NULL : visit->sender.identity.text),
        "connector", error);
    if (!rows)
        return false;
    visit->agent = id_from(row_text(rows, 0, "agent_id") ?: "");
    visit->room = id_from(row_text(rows, 0, "room_id") ?: "");
    visit->chat = id_from(row_text(rows, 0, "chat_id") ?: "");
    return true;
}

void visit_reply(const Visit *visit, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    const NewDelivery delivery = {
        .conversation_id = visit->conversation_id,
        .kind = "notice",
        .text = text,
        .reply_to = json_get_text(visit->event, "message_id"),
        .context = json_object_get(visit->event, "context"),
    };
    outbox_add(visit->db, &delivery);
}

static void set_chat(const Visit *visit, const char *chat_id)
{
    db_defer(visit->db, "UPDATE conversations SET chat_id = $2 WHERE id = $1",
             DB_ARGS(visit->conversation_id, chat_id), NULL);
}

static bool begin_chat(Visit *visit, GError **error)
{
    const NewChat new_chat = {
        .owner_id = visit->chat_owner.text,
        .agent_id = visit->agent.text,
        .connector_id = visit->bot->id.text,
        .one_off = visit_is_in_group(visit),
        .shared = visit_is_in_group(visit),
    };
    Chat chat;
    if (!chat_create(visit->db, &new_chat, &chat, error))
        return false;
    visit->chat = chat.id;
    set_chat(visit, chat.id.text);
    return true;
}

bool visit_ask(Visit *visit, RunRequest request, GError **error)
{
    if (!visit->agent.text[0])
        return fail(error, APP_ERROR_CONFLICT,
                    "This bot has no agent just now. Whoever set it up can give it one.");
    if (!visit->chat.text[0] && !begin_chat(visit, error))
        return false;

    request.owner_id = visit->sender.user.text;
    request.chat_id = visit->chat.text;
    request.conversation_id = visit->conversation_id;
    request.reply_to = json_get_text(visit->event, "message_id");
    request.identity_id = visit->sender.identity.text;
    RunTicket ticket;
    return run_enqueue(visit->db, &request, &ticket, error);
}

void visit_leave_chat(const Visit *visit)
{
    set_chat(visit, NULL);
}
