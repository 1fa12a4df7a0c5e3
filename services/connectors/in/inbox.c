#include "services/connectors/in/inbox.h"

#include "common/log.h"
#include "common/redis/bus.h"
#include "common/text.h"
#include "services/connectors/in/rush.h"
#include "services/connectors/in/senders.h"

enum { MAX_NAME_BYTES = 300 };

/* A version 8 UUID, so that an event can be filed with no look-up. */
static Id conversation_id(const Bot *bot, const char *conversation)
{
    g_autofree char *name = g_strconcat(bot->id.text, conversation, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    Id id;
    g_snprintf(id.text, sizeof id.text, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hash, hash + 8, hash + 12,
               hash + 15, hash + 18);
    return id;
}

static bool is_name(const char *text)
{
    return !text_is_blank(text) && strlen(text) <= MAX_NAME_BYTES;
}

static bool is_whole(const Inbound *inbound)
{
    return is_name(inbound->key) && is_name(inbound->conversation) && is_name(inbound->sender_id) &&
           inbound->address && (!inbound->album || is_name(inbound->album));
}

static char *format_event(const Inbound *inbound)
{
    g_autofree char *name = text_summary(text_is_blank(inbound->sender_name) ? inbound->sender_id
                                                                             : inbound->sender_name,
                                         SENDER_NAME_CHARS);
    json_auto_t *event =
        json_pack("{s:O, s:b, s:b, s:s, s:s, s:s*, s:s, s:O*, s:s*, s:O*}", "address",
                  inbound->address, "is_group", inbound->is_group, "is_addressed",
                  inbound->meant == MEANT_SURELY, "sender_id", inbound->sender_id, "sender_name",
                  name, "message_id", inbound->message_id, "text", inbound->text ?: "", "files",
                  inbound->files, "button", inbound->button, "context", inbound->context);
    json_object_set_new(event, "is_called_in", json_boolean(inbound->is_called_in));
    json_object_set_new(event, "request_id", json_string(log_trace.request_id));
    return event ? json_format(event) : NULL;
}

/* A copy that is not meant for the bot claims no key, or it would shut out one that is. */
bool inbox_add(Db *db, const Bot *bot, const Inbound *inbound, GError **error)
{
    g_autofree char *event = is_whole(inbound) ? format_event(inbound) : NULL;
    if (!event)
        return true;

    rush_count_event();
    const Id conversation = conversation_id(bot, inbound->conversation);
    g_autoptr(PGresult) added =
        db_query(db,
                 "INSERT INTO inbox (connector_id, key, conversation_id, album, event)"
                 " SELECT $1, $2, $3::uuid, $4::text, $5 WHERE $6"
                 "  OR NOT coalesce((SELECT is_called_in FROM conversations WHERE id = $3),"
                 "   (SELECT (event->>'is_called_in')::boolean FROM inbox"
                 "    WHERE conversation_id = $3 ORDER BY number LIMIT 1), true)"
                 " ON CONFLICT DO NOTHING RETURNING true",
                 DB_ARGS(bot->id.text, inbound->key, conversation.text, inbound->album, event,
                         DB_BOOL(inbound->meant != MEANT_IF_KNOWN)),
                 error);
    if (PQntuples(added) > 0)
        bus_publish(NEWS_INBOX, bot->id.text, conversation.text, NULL);
    return added != NULL;
}

bool inbox_move_conversation(Db *db, const Bot *bot, const char *from, const char *to,
                             const json_t *address, GError **error)
{
    const Id former = conversation_id(bot, from);
    const Id latter = conversation_id(bot, to);
    g_autofree char *text = json_format(address);
    return db_exec(
        db,
        "INSERT INTO conversations (id, connector_id, address, is_group, chat_id)"
        " SELECT $2, connector_id, $3, is_group, chat_id FROM conversations WHERE id = $1"
        " ON CONFLICT DO NOTHING",
        DB_ARGS(former.text, latter.text, text), error);
}
