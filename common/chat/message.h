/* message.h - The messages table, and which attachments each message has. It only ever grows. */
#pragma once

#include "common/chat/attachment.h"
#include "common/chat/chat.h"

enum { MAX_MESSAGE_BYTES = 1024 * 1024 };

/* A message's record, from `messages m`. */
#define MESSAGE_COLUMNS                                                                                                        \
    "m.id, m.chat_id, m.owner_id AS user_id, m.run_id, m.turn, m.role, m.origin, m.text, m.reasoning, m.model, m.truncated,"   \
    " CASE WHEN m.has_attachments THEN attachments_of(m.id) ELSE '[]' END AS attachments,"                                     \
    " m.skill->>'name' AS skill, m.tool_calls, m.call_id, m.tool, m.is_error, m.details, m.whole_text IS NOT NULL AS trimmed," \
    " m.created_at, m.version AS _version, m.draft AS _draft"

#define SQL_PAGE_BYTES "4194304"

/* With the cast "::text" it is exact. With none it may be less, but unpacks nothing. */
#define SQL_MESSAGE_BYTES(cast)                                                                    \
    "(octet_length(text) + octet_length(reasoning) + coalesce(pg_column_size(tool_calls" cast      \
    "), 0)"                                                                                        \
    " + coalesce(pg_column_size(details" cast "), 0))"

/* Follows SELECT's columns, and adds to them the running sum of bytes. */
#define SQL_RUNNING_SUM(bytes, order, name)                                                        \
    ", sum(" bytes ") OVER (ORDER BY " order " ROWS UNBOUNDED PRECEDING) AS " name

/* Selects messages in some order until they pass 4 MiB. The one that does has _fills_page. Their
 * stored sizes are added up first, so that little is unpacked only to be left for a later page. */
#define SELECT_MESSAGES(more_columns, condition, order, limit)                                                 \
    "SELECT " MESSAGE_COLUMNS more_columns ", m.total >= " SQL_PAGE_BYTES " AS _fills_page"                    \
    " FROM (SELECT m.*" SQL_RUNNING_SUM(                                                                       \
        SQL_MESSAGE_BYTES("::text"), order,                                                                    \
        "total") "  FROM (SELECT m.*" SQL_RUNNING_SUM(SQL_MESSAGE_BYTES(""), order,                            \
                                                      "stored") "   FROM messages m WHERE " condition          \
                                                                " ORDER BY " order " LIMIT " limit             \
                                                                ") m"                                          \
                                                                "  WHERE m.stored - " SQL_MESSAGE_BYTES(       \
                                                                    "") " < " SQL_PAGE_BYTES ") m"             \
                                                                        " WHERE m.total - " SQL_MESSAGE_BYTES( \
                                                                            "::text") " < " SQL_PAGE_BYTES     \
                                                                                      " ORDER BY " order

/* SQL that is true of `messages m`, in the chat $1, if the model is shown it. */
#define SQL_IN_HISTORY "m.turn NOT IN (SELECT turn FROM runs WHERE chat_id = $1 AND NOT in_history)"

/* SQL for its text as the model is shown it, which an extension's inbound hook may have changed. */
#define SQL_MODEL_TEXT                                                                             \
    "coalesce(CASE WHEN EXISTS (SELECT FROM rewrites WHERE chat_id = $1 AND text IS NOT NULL)"     \
    " THEN (SELECT text FROM rewrites WHERE message_id = m.id) END, m.text)"

typedef struct {
    const char *run_id; /* NULL to import it as history */
    int64_t turn;       /* the run's */
    const char *role;
    const char *text;
    const json_t *attachment_ids; /* from here on, all may be NULL or 0 */
    const char *dedupe_key;
    const char *origin;  /* what wrote it in a person's place */
    const char *mode;    /* the chat's, as it was sent */
    const json_t *skill; /* as skill_invoke() gives it */

    /* A reply's. */
    int64_t draft;
    const char *model;
    bool truncated;
    const char *reasoning;
    const char *replay;
    const char *replay_key;
    int64_t context_tokens;
    const json_t *tool_calls;

    /* A tool's result's. */
    const char *call_id;
    const char *tool;
    bool is_error;
    const json_t *details;
    const char *whole_text;
    bool files_for_person;
    int64_t milliseconds;
    const char *call_hash;
    const char *result_hash;
} NewMessage;

/* Fails with APP_ERROR_TOO_LARGE if a person may not send this much. */
bool message_check_size(const char *text, GError **error);

/* Adds a message to a locked chat, and tells listeners after the commit. An attachment that is not
 * the chat's person's fails the transaction. */
Id message_add(Db *db, Chat *chat, const NewMessage *message);

/* Gives a new, locked chat the history that came before a message of another. */
bool message_copy_history(Db *db, Chat *chat, const char *source_chat_id, int64_t turn,
                          int64_t version, GError **error);
