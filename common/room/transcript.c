#include "common/room/transcript.h"

#include "common/hint.h"
#include "common/prose.h"
#include "common/text.h"

enum { MAX_EMOJI_CHARS = 12, MAX_REACTIONS_EACH = 10 };

static void publish_hints(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        hint_now("room", row_text(rows, row, "user_id"), row_text(rows, row, "room_id"));
}

void room_hint(Db *db, const char *room_id)
{
    db_defer(db, "SELECT room_id, user_id FROM room_people WHERE room_id = $1", DB_ARGS(room_id),
             publish_hints);
}

int64_t transcript_add(const Graph *room, const RoomMessage *message, GError **error)
{
    Id id = id_new();
    room_hint(room->db, room->id.text);
    g_autoptr(PGresult) rows = db_query(
        room->db,
        "WITH r AS (UPDATE rooms SET last_number = last_number + 1, updated_at = now() WHERE id = $2"
        " RETURNING last_number) INSERT INTO room_messages (id, room_id, number, kind, owner_id, agent_id,"
        " text, reply_to, chat_id, conversation_id, dedupe_key, name)"
        " VALUES ($1, $2, (TABLE r), $3, $4, $5, $6, nullif($7::bigint, 0), $8, $9, $10,"
        " CASE $3::room_message_kind WHEN 'person' THEN (SELECT name FROM users WHERE id = $4)"
        "  WHEN 'agent' THEN coalesce((SELECT name FROM agents WHERE id = $5), 'Agent') ELSE 'Covey' END)"
        " RETURNING number",
        DB_ARGS(id.text, room->id.text, message->kind, message->origin->person.text,
                message->agent_id, message->text, DB_INT(message->reply_to), message->chat_id,
                id_or_null(&message->origin->conversation), message->dedupe_key),
        error);
    return rows ? row_int(rows, 0, "number") : 0;
}

/* Reactions */

/* Symbols, and what joins or varies them. Code points that are newer than GLib get the benefit. */
static bool is_emoji(const char *text)
{
    bool has_symbol = false;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(c);
        if (type == G_UNICODE_OTHER_SYMBOL || type == G_UNICODE_UNASSIGNED || c == U'\uFE0F')
            has_symbol = true;
        else if (g_unichar_isalpha(c) || g_unichar_isspace(c) || g_unichar_iscntrl(c))
            return false;
    }
    return has_symbol && g_utf8_strlen(text, -1) <= MAX_EMOJI_CHARS;
}

bool transcript_react(Db *db, void *data, GError **error)
{
    const Reaction *reaction = data;
    const char *speaker_id = reaction->agent_id ?: reaction->person_id;
    if (!is_emoji(reaction->emoji))
        return fail(error, APP_ERROR_INVALID, "emoji must be an emoji itself, such as 👍.");
    g_autoptr(PGresult) message = db_query_one(
        db,
        "SELECT id, (SELECT count(*) FROM room_reactions WHERE message_id = m.id AND speaker_id = $4"
        " AND emoji <> $5) AS n_others FROM room_messages m WHERE room_id = $1 AND number = $2"
        " AND ($3::uuid IS NULL OR conversation_id = $3) FOR KEY SHARE",
        DB_ARGS(reaction->room_id, DB_INT(reaction->number), reaction->conversation_id, speaker_id,
                reaction->emoji),
        "message", error);
    if (!message)
        return false;
    if (!reaction->removes && row_int(message, 0, "n_others") >= MAX_REACTIONS_EACH)
        return fail(error, APP_ERROR_TOO_MANY,
                    "Each member may give a message at most %d reactions.", MAX_REACTIONS_EACH);

    Id id = id_new();
    if (reaction->removes)
        db_defer(db,
                 "DELETE FROM room_reactions WHERE (message_id, speaker_id, emoji) = ($1, $2, $3)",
                 DB_ARGS(row_text(message, 0, "id"), speaker_id, reaction->emoji), NULL);
    else
        db_defer(
            db,
            "INSERT INTO room_reactions (id, message_id, owner_id, speaker_id, emoji, name)"
            " SELECT $1::uuid, $2::uuid, $3::uuid, id, $5::text, name FROM (SELECT id, name FROM users"
            " UNION ALL SELECT id, name FROM agents) speakers WHERE id = $4 ON CONFLICT DO NOTHING",
            DB_ARGS(id.text, row_text(message, 0, "id"), reaction->person_id, speaker_id,
                    reaction->emoji),
            NULL);
    room_hint(db, reaction->room_id);
    return true;
}

/* For agents */

/* Every line is quoted, so that no message can pass for the start of another. */
static void recite(const PGresult *rows, int row, size_t max_bytes, GString *out)
{
    g_string_append_printf(out, "\n#%s, from the %s %s", row_text(rows, row, "number"),
                           row_text(rows, row, "kind"), row_text(rows, row, "name"));
    if (row_text(rows, row, "reply_to"))
        g_string_append_printf(out, ", in reply to #%s", row_text(rows, row, "reply_to"));
    g_string_append(out, ":\n");

    const char *text = row_text(rows, row, "text");
    size_t length = text_fit(text, max_bytes);
    prose_append_quoted(out, text, length);
    g_string_append(out, text[length] ? "\n[The rest is cut. room_read has it.]\n" : "\n");
}

#define IN_PASSAGE                                                                                 \
    " FROM room_messages WHERE room_id = $1 AND number > $4 AND number < $5 AND kind <> 'notice'"  \
    " AND (chat_id = $3) IS NOT TRUE"

bool transcript_recite(Db *db, const Passage *passage, GString *out, GError **error)
{
    /* The newest that does not fit comes without its text, as a sign that there are more. */
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT number, kind, name, reply_to, CASE WHEN row_number() OVER newer <= $6"
        " AND sum(octet_length(text)) OVER newer - octet_length(text) < $7 THEN text END AS text FROM ("
        " (SELECT *" IN_PASSAGE " AND $2::uuid IS NULL ORDER BY number DESC LIMIT $6 + 1) UNION ALL"
        " (SELECT *" IN_PASSAGE
        " AND conversation_id = $2 ORDER BY number DESC LIMIT $6 + 1)) latest"
        " WINDOW newer AS (ORDER BY number DESC) ORDER BY number",
        DB_ARGS(passage->room_id, passage->conversation_id, passage->except_chat_id,
                DB_INT(passage->after), DB_INT(passage->before), DB_INT(passage->limit),
                DB_INT((int64_t)passage->max_bytes)),
        error);
    for (int row = 0; row < PQntuples(rows); row++) {
        if (row_text(rows, row, "text"))
            recite(rows, row, passage->max_bytes, out);
        else if (row == 0)
            g_string_append(out, "\n[Earlier messages are left out. room_read has them.]\n");
    }
    return rows != NULL;
}
