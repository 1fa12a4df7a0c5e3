#include "common/chat/message.h"

#include "common/chat/undone.h"

bool message_check_size(const char *text, GError **error)
{
    return strlen(text) <= MAX_MESSAGE_BYTES ||
           fail(error, APP_ERROR_TOO_LARGE,
                "A message may be at most 1 MiB. Send long text as an attachment.");
}

static void publish_message(const PGresult *rows)
{
    chat_publish(NEWS_MESSAGE, rows, 0);
}

static void link_attachments(Db *db, const Chat *chat, const Id *id, const json_t *attachment_ids)
{
    for (size_t i = 0; i < json_array_size(attachment_ids); i++)
        db_defer(db,
                 "INSERT INTO message_attachments (message_id, position, attachment_id, owner_id)"
                 " VALUES ($1, $2, $3, $4)",
                 DB_ARGS(id->text, DB_INT((int64_t)i),
                         json_string_value(json_array_get(attachment_ids, i)), chat->person.text),
                 NULL);
}

/* What a message says, as against where it stands. */
#define CONTENT_COLUMNS                                                                             \
    "role, text, has_attachments, model, truncated, reasoning, replay, replay_key, tool_calls,"     \
    " call_id, tool, is_error, details, whole_text, files_for_person, milliseconds, origin, skill," \
    " mode"

static char *format_unless_empty(const json_t *value)
{
    return json_array_size(value) + json_object_size(value) > 0 ? json_format(value) : NULL;
}

static char *format_details(const NewMessage *message)
{
    const char *undone = message->is_error ? undone_kind(message->text) : NULL;
    if (!undone)
        return format_unless_empty(message->details);
    json_auto_t *details = json_pack("{s:s}", "undone", undone);
    if (message->details)
        json_object_update_missing(details, (json_t *)message->details);
    return json_format(details);
}

Id message_add(Db *db, Chat *chat, const NewMessage *message)
{
    Id id = id_new();
    int64_t version = ++chat->version;
    g_autofree char *tool_calls = format_unless_empty(message->tool_calls);
    g_autofree char *details = format_details(message);
    g_autofree char *skill = format_unless_empty(message->skill);

    link_attachments(db, chat, &id, message->attachment_ids);
    db_defer(
        db,
        "INSERT INTO messages AS m (id, chat_id, owner_id, run_id, imported, turn, version, draft,"
        " dedupe_key, context_tokens, call_hash, result_hash, " CONTENT_COLUMNS ")"
        " VALUES ($1, $2, $3, $4, $4::uuid IS NULL, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14,"
        " $15, $16, coalesce($17, ''), $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29,"
        " $30)"
        " RETURNING " MESSAGE_COLUMNS,
        DB_ARGS(id.text, chat->id.text, chat->person.text, message->run_id,
                DB_INT(message->run_id ? message->turn : version), DB_INT(version),
                DB_INT(message->draft), message->dedupe_key, DB_INT(message->context_tokens),
                message->call_hash, message->result_hash, message->role, message->text,
                DB_BOOL(json_array_size(message->attachment_ids) > 0), message->model,
                DB_BOOL(message->truncated), message->reasoning, message->replay,
                message->replay_key, tool_calls, message->call_id, message->tool,
                DB_BOOL(message->is_error), details, message->whole_text,
                DB_BOOL(message->files_for_person), DB_INT(message->milliseconds), message->origin,
                skill, message->mode),
        message->run_id ? publish_message : NULL);
    return id;
}

bool message_copy_history(Db *db, Chat *chat, const char *source_chat_id, int64_t turn,
                          int64_t version, GError **error)
{
    /* Numbered afresh, since a reply may be newer than the question queued behind it. */
    g_autoptr(PGresult) copies = db_query(
        db,
        "WITH source AS MATERIALIZED (SELECT m.*, gen_random_uuid() AS copy_id,"
        "  row_number() OVER (ORDER BY m.turn, m.version) AS number"
        "  FROM messages m WHERE m.chat_id = $1"
        "  AND (m.turn, m.version) < ($3, $4) AND (m.turn = $3 OR " SQL_IN_HISTORY ")"
        /* An answer that is being replaced is also quoted in its question's result. */
        "  AND NOT (m.tool IS NOT DISTINCT FROM 'ask_human' AND m.turn = $3 AND m.version > ("
        "   SELECT max(version) FROM messages WHERE chat_id = $1 AND turn = $3 AND version < $4"
        "   AND role = 'assistant'))),"
        " links AS (INSERT INTO message_attachments"
        "  SELECT s.copy_id, l.position, l.attachment_id, l.owner_id"
        "  FROM source s JOIN message_attachments l ON l.message_id = s.id),"
        " rewritten AS (INSERT INTO rewrites SELECT s.copy_id, $2, w.text"
        "  FROM source s JOIN rewrites w ON w.message_id = s.id)"
        " INSERT INTO messages (id, chat_id, owner_id, imported, turn, version, created_at,"
        "  " CONTENT_COLUMNS ")"
        " SELECT copy_id, $2, owner_id, imported, number, number, created_at,"
        "  " CONTENT_COLUMNS " FROM source",
        DB_ARGS(source_chat_id, chat->id.text, DB_INT(turn), DB_INT(version)), error);
    if (copies)
        chat->version = g_ascii_strtoll(PQcmdTuples(copies), NULL, 10);
    return copies != NULL;
}
