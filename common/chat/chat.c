#include "common/chat/chat.h"

#include "common/chat/attachment.h"
#include "common/redis/bus.h"
#include "common/redis/queue.h"
#include "common/visibility.h"

json_t *chat_change(const char *kind, const PGresult *rows, int row)
{
    return json_pack("{s:s, s:I, s:I, s:o}", "kind", kind, "version",
                     (json_int_t)row_int(rows, row, "_version"), "draft",
                     (json_int_t)row_int(rows, row, "_draft"), "record", row_json(rows, row));
}

void chat_publish(const char *kind, const PGresult *rows, int row)
{
    json_auto_t *change = chat_change(kind, rows, row);
    bus_publish(kind, row_text(rows, row, "_owner_id"), row_text(rows, row, "chat_id"), change);
}

static void publish_news(const PGresult *rows)
{
    bus_publish(row_text(rows, 0, "kind"), row_text(rows, 0, "owner_id"), row_text(rows, 0, "id"),
                NULL);
}

static void tell_after_commit(Db *db, const char *kind, const char *owner_id, const char *id)
{
    db_defer(db, "SELECT $1::text AS kind, $2::text AS owner_id, $3::text AS id",
             DB_ARGS(kind, owner_id, id), publish_news);
}

static bool lock_project(Db *db, const char *owner_id, const char *project_id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db, "SELECT FROM projects p WHERE p.id = $2 AND " SQL_VISIBLE("p", "$1") " FOR KEY SHARE",
        DB_ARGS(owner_id, project_id), "project", error);
    return rows != NULL;
}

bool chat_create(Db *db, const NewChat *new_chat, Chat *chat, GError **error)
{
    if (new_chat->project_id && !lock_project(db, new_chat->owner_id, new_chat->project_id, error))
        return false;

    Id id = id_new();
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "INSERT INTO chats (id, owner_id, agent_id, parent_id, title, instructions, api_name,"
        " one_off, project_id)"
        " SELECT $1, $2, a.id, $4, coalesce($5, ''), coalesce($6, ''), $7, $8, $9"
        " FROM agents a WHERE a.id = $3 AND " SQL_VISIBLE(
            "a",
            "$2") " ON CONFLICT (agent_id, owner_id, api_name) DO UPDATE SET version = chats.version"
                  " RETURNING id, version",
        DB_ARGS(id.text, new_chat->owner_id, new_chat->agent_id, new_chat->parent_id,
                new_chat->title, new_chat->instructions, new_chat->api_name,
                DB_BOOL(new_chat->one_off), new_chat->project_id),
        "agent", error);
    if (!rows)
        return false;

    *chat = (Chat){
        .id = id_from(row_text(rows, 0, "id")),
        .owner = id_from(new_chat->owner_id),
        .version = row_int(rows, 0, "version"),
    };
    tell_after_commit(db, NEWS_CHAT, chat->owner.text, chat->id.text);
    return true;
}

void chat_lock(Db *db, const char *owner_id, const char *id)
{
    db_defer(db, "SELECT FROM chats WHERE owner_id = $1 AND id = $2 FOR NO KEY UPDATE",
             DB_ARGS(owner_id, id), NULL);
}

void chat_save(Db *db, const Chat *chat)
{
    const Spend *spend = &chat->spend;
    db_defer(db,
             "UPDATE chats SET version = $2, title = coalesce(nullif(title, ''), $3, ''),"
             " updated_at = CASE WHEN $4 THEN now() ELSE updated_at END,"
             " nano_usd = nano_usd + $5, unpriced = unpriced OR $6,"
             " context_used = coalesce(nullif($7::bigint, 0), context_used)"
             " WHERE id = $1",
             DB_ARGS(chat->id.text, DB_INT(chat->version), chat->title, DB_BOOL(chat->spoken_in),
                     DB_INT(spend->nano_usd), DB_BOOL(spend->unpriced), DB_INT(chat->context_used)),
             NULL);
}

static bool lock_agent(Db *db, const char *owner_id, const char *agent_id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db, "SELECT FROM agents a WHERE a.id = $2 AND " SQL_VISIBLE("a", "$1") " FOR KEY SHARE",
        DB_ARGS(owner_id, agent_id), "agent", error);
    return rows != NULL;
}

bool chat_edit(Db *db, const char *owner_id, const char *id, const char *title,
               const char *agent_id, GError **error)
{
    if (agent_id && !lock_agent(db, owner_id, agent_id, error))
        return false;

    /* A name belongs to the pair of person and agent, so it does not follow to another agent. */
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "UPDATE chats SET title = coalesce($3, title), agent_id = coalesce($4, agent_id),"
        " api_name = CASE WHEN $4::uuid IS NULL OR $4 = agent_id THEN api_name END"
        " WHERE owner_id = $1 AND id = $2 RETURNING id",
        DB_ARGS(owner_id, id, title, agent_id), "chat", error);
    if (!rows)
        return false;

    tell_after_commit(db, NEWS_CHAT, owner_id, id);
    return true;
}

static void revoke_runs(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_revoke(row_text(rows, row, "id"));
}

static void publish_abandoned(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *body = row_json(rows, row);
        bus_publish(NEWS_ABANDONED, "", "", body);
    }
}

void chat_abandon_runs(Db *db, const Chat *chat, const char *run_id)
{
    db_defer(
        db,
        "SELECT coalesce(c.project_id, c.owner_id) AS folder, r.id AS origin"
        " FROM chats c JOIN runs r ON r.chat_id = c.id WHERE c.id = $1 AND r.id = coalesce($2, r.id)"
        " AND r.finished_at IS NULL AND r.started_call IS NOT NULL",
        DB_ARGS(chat->id.text, run_id), publish_abandoned);
}

bool chat_delete(Db *db, const char *owner_id, const char *id, GError **error)
{
    chat_lock(db, owner_id, id);
    db_defer(db, "SELECT id FROM runs WHERE owner_id = $1 AND chat_id = $2 AND status = 'running'",
             DB_ARGS(owner_id, id), revoke_runs);
    db_defer(
        db,
        "SELECT coalesce(project_id, owner_id) AS folder, id AS origin FROM chats WHERE owner_id = $1 AND id = $2"
        " AND EXISTS (SELECT FROM runs WHERE chat_id = $2 AND started_call IS NOT NULL)",
        DB_ARGS(owner_id, id), publish_abandoned);

    /* RETURNING still sees the rows that the deletion is about to take with it. */
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "DELETE FROM chats WHERE owner_id = $1 AND id = $2 RETURNING array("
        " SELECT l.attachment_id FROM messages m JOIN message_attachments l ON l.message_id = m.id"
        " WHERE m.chat_id = $2 AND m.has_attachments) AS attachment_ids",
        DB_ARGS(owner_id, id), "chat", error);
    if (!rows)
        return false;

    attachment_delete_unused(db, row_text(rows, 0, "attachment_ids"));
    tell_after_commit(db, NEWS_CHAT_DELETED, owner_id, id);
    return true;
}
