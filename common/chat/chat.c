#include "common/chat/chat.h"

#include "common/chat/approval.h"
#include "common/chat/attachment.h"
#include "common/chat/run_work.h"
#include "common/redis/bus.h"
#include "common/redis/queue.h"
#include "common/sandbox/discard.h"
#include "common/settings.h"

static json_t *describe_change(const char *kind, const PGresult *rows, int row, json_t *record)
{
    return json_pack("{s:s, s:I, s:I, s:o}", "kind", kind, "version",
                     (json_int_t)row_int(rows, row, "_version"), "draft",
                     (json_int_t)row_int(rows, row, "_draft"), "record", record);
}

json_t *chat_change(const char *kind, const PGresult *rows, int row)
{
    return describe_change(kind, rows, row, row_json(rows, row));
}

void chat_publish(const char *kind, const PGresult *rows, int row)
{
    json_auto_t *change = describe_change(kind, rows, row, row_written(rows, row));
    bus_publish(kind, row_text(rows, row, "user_id"), row_text(rows, row, "chat_id"), change);
}

static void publish_news(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        bus_publish(row_text(rows, row, "kind"), row_text(rows, row, "person"),
                    row_text(rows, row, "id"), NULL);
}

void chat_tell(Db *db, const char *kind, const char *id)
{
    db_defer(db,
             "SELECT $1::text AS kind, id, CASE team_access WHEN 'none' THEN owner_id::text"
             " ELSE '" BUS_EVERYONE "' END AS person FROM chats WHERE id = $2"
             " UNION ALL SELECT $1, chat_id, user_id::text FROM shares WHERE chat_id = $2",
             DB_ARGS(kind, id), publish_news);
}

static bool lock_project(Db *db, const char *owner_id, const char *project_id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db, "SELECT FROM projects p WHERE p.id = $2 AND may(p, $1, 'view') FOR KEY SHARE",
        DB_ARGS(owner_id, project_id), "project", error);
    return rows != NULL;
}

static bool lock_agent(Db *db, const char *owner_id, const char *agent_id, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(db,
                     "SELECT may(a, $1, 'participate') AS allowed FROM agents a"
                     " WHERE a.id = $2 AND may(a, $1, 'view') FOR KEY SHARE",
                     DB_ARGS(owner_id, agent_id), "agent", error);
    if (rows && !row_bool(rows, 0, "allowed"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "That agent is shared with you to view, not to chat with. Ask its owner.");
    return rows != NULL;
}

bool chat_create(Db *db, const NewChat *new_chat, Chat *chat, GError **error)
{
    if (new_chat->project_id && !lock_project(db, new_chat->owner_id, new_chat->project_id, error))
        return false;

    Id id = id_new();
    g_autoptr(PGresult) rows = db_query(
        db,
        "INSERT INTO chats (id, owner_id, agent_id, parent_id, title, instructions, api_name,"
        " one_off, project_id, connector_id, shared, was_shared, born_shared, graph_id, face, lender_id,"
        " mode, tree_id)"
        " SELECT $1, $2, a.id, $4, coalesce($5, ''), coalesce($6, ''), $7, $8, $9, $10, $11, $11,"
        " $11 OR EXISTS (SELECT FROM chats WHERE id = $4 AND born_shared),"
        " $12, (SELECT face FROM graphs WHERE id = $12),"
        " (SELECT folder_of(c) FROM chats c WHERE id = $12 AND $11 AND shared AND project_id IS NULL),"
        " coalesce($13::chat_mode, 'general'),"
        " (SELECT tree_id FROM chats WHERE id = $12 AND project_id = $9)"
        " FROM agents a WHERE a.id = $3 AND (may(a, $2, 'participate') OR connector_lends($10, a.id))"
        " ON CONFLICT (agent_id, owner_id, api_name) DO UPDATE SET version = chats.version"
        " RETURNING id, version, shared",
        DB_ARGS(id.text, new_chat->owner_id, new_chat->agent_id, new_chat->parent_id,
                new_chat->title, new_chat->instructions, new_chat->api_name,
                DB_BOOL(new_chat->one_off), new_chat->project_id, new_chat->connector_id,
                DB_BOOL(new_chat->shared), new_chat->graph_id, new_chat->mode),
        error);
    if (!rows)
        return false;
    if (PQntuples(rows) == 0) /* find out why */
        return lock_agent(db, new_chat->owner_id, new_chat->agent_id, error) &&
               fail(error, APP_ERROR_NOT_FOUND, "No such agent.");

    *chat = (Chat){
        .id = id_from(row_text(rows, 0, "id")),
        .person = id_from(new_chat->owner_id),
        .shared = row_bool(rows, 0, "shared"),
        .version = row_int(rows, 0, "version"),
    };
    chat_tell(db, NEWS_CHAT, chat->id.text);
    return true;
}

void chat_lock(Db *db, const char *id)
{
    db_defer(db, "SELECT FROM chats WHERE id = $1 FOR NO KEY UPDATE", DB_ARGS(id), NULL);
}

void chat_orphan(Db *db, const char *id)
{
    db_defer(db, "UPDATE chats SET graph_id = NULL WHERE id = $1", DB_ARGS(id), NULL);
}

void chat_note_mission(Db *db, const char *id, const char *title)
{
    db_defer(
        db,
        "UPDATE chats SET has_mission = true, title = coalesce(nullif(title, ''), $2) WHERE id = $1",
        DB_ARGS(id, title), NULL);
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
    /* A run's own news reaches only its person. */
    if (chat->shared)
        chat_tell(db, NEWS_CHAT, chat->id.text);
}

/* Other people's words stay in the history, where they could steer the agent, so a chat that has
 * any never goes back to its owner's folder and secrets. */
void chat_set_sharing(Db *db, const char *id, const char *team_access)
{
    db_defer(
        db,
        "UPDATE chats c SET team_access = coalesce($2, team_access), (shared, was_shared) = ("
        "  SELECT is_shared, was_shared OR is_shared FROM (SELECT coalesce($2, team_access) <> 'none'"
        "   OR EXISTS (SELECT FROM shares WHERE chat_id = $1) OR born_shared"
        "   OR EXISTS (SELECT FROM messages WHERE chat_id = $1 AND owner_id <> c.owner_id)"
        "  AS is_shared) now) WHERE id = $1",
        DB_ARGS(id, team_access), NULL);
    chat_tell(db, NEWS_CHAT, id);
}

static bool lock_own_chat(Db *db, const char *owner_id, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "SELECT owner_id = $1 AS is_own FROM chats c WHERE id = $2 AND may(c, $1, 'view')"
        " FOR NO KEY UPDATE",
        DB_ARGS(owner_id, id), "chat", error);
    if (rows && !row_bool(rows, 0, "is_own"))
        return fail(error, APP_ERROR_FORBIDDEN, "Only a chat's owner may change it.");
    return rows != NULL;
}

bool chat_edit(Db *db, const char *owner_id, const char *id, const ChatEdit *edit, GError **error)
{
    if ((edit->agent_id && !lock_agent(db, owner_id, edit->agent_id, error)) ||
        !lock_own_chat(db, owner_id, id, error))
        return false;

    if (edit->agent_id)
        approval_forget_for_other_agent(db, id, edit->agent_id);

    /* A name belongs to the pair of person and agent, so it does not follow to another agent. */
    db_defer(
        db,
        "UPDATE chats SET title = coalesce($2, title), agent_id = coalesce($3, agent_id),"
        " mode = coalesce($4, mode),"
        " api_name = CASE WHEN $3::uuid IS NULL OR $3 = agent_id THEN api_name END WHERE id = $1",
        DB_ARGS(id, edit->title, edit->agent_id, edit->mode), NULL);
    chat_tell(db, NEWS_CHAT, id);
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
    db_defer(db,
             "SELECT folder_of(c) AS folder, r.id AS origin"
             " FROM chats c JOIN runs r ON r.chat_id = c.id"
             " WHERE c.id = $1 AND r.owner_id = $2 AND r.id = coalesce($3, r.id)"
             " AND r.finished_at IS NULL AND r.started_call IS NOT NULL",
             DB_ARGS(chat->id.text, chat->person.text, run_id), publish_abandoned);
}

void chat_abandon_person(Db *db, const char *person_id)
{
    db_defer(
        db,
        "SELECT DISTINCT unnest(ARRAY[folder_of(c), coalesce(project_id, c.owner_id)]) AS folder,"
        " r.id AS origin FROM chats c, LATERAL (SELECT id FROM runs WHERE chat_id = c.id AND owner_id = $1"
        "  AND started_call IS NOT NULL AND finished_at > now() - $2::interval OFFSET 0) r"
        " WHERE c.owner_id = $1 OR " SQL_OPEN_TO_OTHERS,
        DB_ARGS(person_id, DB_INT(settings.sandbox_background_seconds)), publish_abandoned);
}

void chat_abandon_sessions(Db *db, const char *id)
{
    db_defer(db,
             "SELECT DISTINCT unnest(ARRAY[folder_of(c), coalesce(project_id, owner_id),"
             " coalesce(project_id, id)]) AS folder, id AS origin FROM chats c WHERE id = $1"
             " AND EXISTS (SELECT FROM runs WHERE chat_id = $1 AND starts_with(started_call, $2))",
             DB_ARGS(id, CODING_MARK), publish_abandoned);
}

bool chat_delete(Db *db, const char *owner_id, const char *id, GError **error)
{
    /* Its missions and graphs go with it, and both are locked before a chat. */
    db_defer(
        db,
        "SELECT FROM missions m JOIN chats c ON c.id = m.chat_id WHERE c.id = $2 AND c.owner_id = $1"
        " ORDER BY m.id FOR UPDATE OF m",
        DB_ARGS(owner_id, id), NULL);
    db_defer(
        db,
        "SELECT FROM graphs g JOIN chats c ON c.id = g.chat_id WHERE c.id = $2 AND c.owner_id = $1"
        " ORDER BY g.id FOR UPDATE OF g",
        DB_ARGS(owner_id, id), NULL);
    if (!lock_own_chat(db, owner_id, id, error))
        return false;
    chat_tell(db, NEWS_CHAT_DELETED, id);
    db_defer(db, "SELECT id FROM runs WHERE chat_id = $1 AND status = 'running'", DB_ARGS(id),
             revoke_runs);
    db_defer(
        db,
        "SELECT DISTINCT unnest(ARRAY[folder_of(c), coalesce(project_id, owner_id)]) AS folder,"
        " id AS origin FROM chats c WHERE id = $1"
        " AND EXISTS (SELECT FROM runs WHERE chat_id = $1 AND started_call IS NOT NULL)",
        DB_ARGS(id), publish_abandoned);

    /* RETURNING still sees the rows that the deletion is about to take with it. */
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "DELETE FROM chats WHERE id = $1 RETURNING was_shared, array("
        " SELECT l.attachment_id FROM messages m JOIN message_attachments l ON l.message_id = m.id"
        " WHERE m.chat_id = $1 AND m.has_attachments) AS attachment_ids",
        DB_ARGS(id), "chat", error);
    if (!rows)
        return false;

    attachment_delete_unused(db, row_text(rows, 0, "attachment_ids"));
    if (row_bool(rows, 0, "was_shared"))
        folder_discard(db, id);
    return true;
}
