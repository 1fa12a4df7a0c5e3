/* erase.c - Removes everything of a person's, in one transaction.
 *
 * Their row stays, emptied, so that the ledger and the audit log still add up. With bequeath.c,
 * this is the one module that writes to the tables of others.
 */
#include "common/audit.h"
#include "common/chat/run.h"
#include "common/db/watch.h"
#include "common/login.h"
#include "common/sandbox/discard.h"
#include "services/storage/operations.h"
#include "services/storage/people/account.h"
#include "services/storage/people/factors.h"
#include "services/storage/people/links.h"
#include "services/storage/people/tokens.h"
#include "services/storage/people/users.h"
#include "services/storage/records/bequeath.h"
#include "services/storage/sso/identities.h"

/* Does something to a record, in the name of user_id. */
typedef bool (*Step)(Db *db, const char *user_id, const char *id, GError **error);

/* Takes the step for each row of a query whose $1 is the person, and which gives a user_id too. */
static bool for_each(Db *db, const char *sql, const char *user_id, Step step, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, sql, DB_ARGS(user_id), error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (!step(db, row_text(rows, row, "user_id"), row_text(rows, row, "id"), error))
            return false;
    return rows != NULL;
}

/* Other people's runs in their projects stop too, or they would go on in those people's folders. */
static bool stop_runs(Db *db, const char *user_id, GError **error)
{
    db_defer(db, "SELECT FROM projects WHERE owner_id = $1 ORDER BY id FOR UPDATE",
             DB_ARGS(user_id), NULL);
    db_defer(db,
             "SELECT FROM chats c JOIN projects p ON p.id = c.project_id WHERE p.owner_id = $1"
             " ORDER BY c.id FOR NO KEY UPDATE OF c",
             DB_ARGS(user_id), NULL);
    return for_each(
        db,
        "SELECT r.id, r.owner_id AS user_id FROM runs r JOIN chats c ON c.id = r.chat_id"
        " LEFT JOIN projects p ON p.id = c.project_id WHERE r.finished_at IS NULL"
        " AND $1 IN (r.owner_id, p.owner_id) ORDER BY r.turn DESC",
        user_id, run_cancel, error);
}

static void forget_chat_words(Db *db, const char *user_id)
{
    db_defer(db, "DELETE FROM vocabulary WHERE shelf = shelf_of('chat', $1)", DB_ARGS(user_id),
             NULL);
}

/* A chat that nobody else can see, and that left nothing running in a project, goes without
 * ceremony: a script may have made a great many. */
static bool delete_chats(Db *db, const char *user_id, GError **error)
{
    /* A direct message's address tells who they are on that platform, unless it is another's now.
     */
    db_defer(
        db,
        "DELETE FROM conversations WHERE NOT is_group AND id IN (SELECT r.conversation_id"
        " FROM chats c JOIN runs r ON r.chat_id = c.id WHERE c.owner_id = $1 AND c.connector_id IS NOT NULL)"
        " AND NOT EXISTS (SELECT FROM identities WHERE id = identity_id AND user_id <> $1)",
        DB_ARGS(user_id), NULL);
    forget_chat_words(db, user_id); /* or they would be counted down, chat by chat */
    if (!for_each(db,
                  "SELECT id, owner_id AS user_id FROM chats c WHERE owner_id = $1 AND (was_shared"
                  " OR project_id IS NOT NULL AND EXISTS (SELECT FROM runs"
                  "  WHERE chat_id = c.id AND started_call IS NOT NULL)) ORDER BY id FOR UPDATE",
                  user_id, chat_delete, error))
        return false;

    for (;;) {
        g_autoptr(PGresult) deleted =
            db_query(db,
                     "DELETE FROM chats WHERE id = ANY (array("
                     " SELECT id FROM chats WHERE owner_id = $1 LIMIT 500)) RETURNING id",
                     DB_ARGS(user_id), error);
        if (!deleted)
            return false;
        if (PQntuples(deleted) == 0)
            break;
    }
    forget_chat_words(db, user_id); /* any that were indexed meanwhile */
    return true;
}

/* Their words may also be in the chat's title, its summaries, its providers' errors and its coding
 * agents' sessions. */
static bool leave_chat(Db *db, const char *user_id, const char *id, GError **error G_GNUC_UNUSED)
{
    chat_lock(db, id);
    chat_abandon_sessions(db, id);
    db_defer(db,
             "WITH first AS (SELECT owner_id FROM messages WHERE chat_id = $2"
             "  ORDER BY turn, version LIMIT 1),"
             " links AS (UPDATE share_links SET title = '' FROM first"
             "  WHERE chat_id = $2 AND first.owner_id = $1)"
             " UPDATE chats SET title = '' FROM first WHERE id = $2 AND first.owner_id = $1",
             DB_ARGS(user_id, id), NULL);
    db_defer(db,
             "DELETE FROM deliveries WHERE chat_id = $2"
             " AND run_id IN (SELECT id FROM runs WHERE owner_id = $1 AND chat_id = $2)",
             DB_ARGS(user_id, id), NULL);
    db_defer(db, "DELETE FROM runs WHERE owner_id = $1 AND chat_id = $2", DB_ARGS(user_id, id),
             NULL);
    db_defer(db, "DELETE FROM messages WHERE owner_id = $1 AND chat_id = $2", DB_ARGS(user_id, id),
             NULL);
    db_defer(db, "DELETE FROM compactions WHERE chat_id = $1", DB_ARGS(id), NULL);
    db_defer(db, "DELETE FROM call_failures WHERE chat_id = $1", DB_ARGS(id), NULL);
    chat_tell(db, NEWS_CHAT, id);
    return true;
}

static bool delete_project(Db *db, const char *user_id G_GNUC_UNUSED, const char *id,
                           GError **error)
{
    folder_discard(db, id);
    return db_write(db, "DELETE FROM projects WHERE id = $1", DB_ARGS(id), error);
}

/* In order. $1 is the person. */
static const char *const last_statements[] = {
    "DELETE FROM message_attachments"
    " WHERE attachment_id IN (SELECT id FROM attachments WHERE owner_id = $1)",
    "DELETE FROM attachments WHERE owner_id = $1",
    "DELETE FROM schedules WHERE owner_id = $1",
    "DELETE FROM agents WHERE owner_id = $1",

    /* The team's skills stay the team's, and a project's the project's. */
    "UPDATE skills SET owner_id = heir_of($1, project_id) WHERE owner_id = $1 AND scope <> 'private'",
    "DELETE FROM skills WHERE owner_id = $1",

    /* The team's providers pass to the longest-serving admin. */
    "UPDATE providers SET owner_id = heir_of($1, NULL) WHERE owner_id = $1 AND visibility = 'team'",
    "DELETE FROM providers p"
    " WHERE owner_id = $1 AND NOT EXISTS (SELECT FROM agent_models WHERE provider_id = p.id)"
    " AND NOT EXISTS (SELECT FROM embedding_model WHERE provider_id = p.id)",
    /* What is left was once the team's. Agents or search still name it, though none can use it. */
    "UPDATE providers SET name = 'Erased provider', base_url = NULL, sealed_key = NULL"
    " WHERE owner_id = $1",

    /* So do its MCP servers. */
    "UPDATE mcp_servers SET owner_id = heir_of($1, NULL) WHERE owner_id = $1 AND scope = 'team'",
    "DELETE FROM mcp_servers WHERE owner_id = $1",
    "DELETE FROM mcp_grants WHERE owner_id = $1",
    "DELETE FROM mcp_connections WHERE owner_id = $1",

    /* What they gave a project or the team stays, and passes to its owner or to that admin. */
    "DELETE FROM documents WHERE owner_id = $1 AND scope = 'private'",
    "DELETE FROM wiki_pages WHERE owner_id = $1 AND scope = 'private'",
    "WITH d AS (UPDATE documents SET owner_id = heir_of($1, project_id) WHERE owner_id = $1"
    "  RETURNING id, owner_id),"
    " w AS (UPDATE wiki_pages SET owner_id = heir_of($1, project_id) WHERE owner_id = $1"
    "  RETURNING id, owner_id)"
    " UPDATE passages SET owner_id = kept.owner_id FROM (TABLE d UNION ALL TABLE w) kept"
    " WHERE subject_id = kept.id",

    /* As does the cost of embedding what the team keeps. */
    "UPDATE embedding_backlog SET owner_id = heir_of($1, NULL) WHERE owner_id = $1"
    " AND (SELECT shelf NOT LIKE '%/' || $1 FROM passages WHERE id = passage_id)",
    "UPDATE embedding_model SET chosen_by = heir_of($1, NULL) WHERE chosen_by = $1",

    /* The team's connectors keep their guests and links, and wait for credentials that the person
     * has not seen. */
    "UPDATE connectors k SET owner_id = heir_of($1, NULL), sealed_credentials = NULL,"
    " identity = NULL, cursor = NULL, revision = revision + 1"
    " WHERE owner_id = $1 AND may_manage(k, heir_of($1, NULL))",
    "DELETE FROM connectors WHERE owner_id = $1",
    "DELETE FROM webhooks WHERE owner_id = $1",
    /* They may have several accounts on one platform. */
    "UPDATE connectors k SET allow_senders = array(SELECT sender FROM unnest(allow_senders) sender"
    "  WHERE sender <> ALL (theirs))"
    " FROM (SELECT connector_id, array_agg(sender_id) AS theirs FROM identities"
    "  WHERE $1 IN (user_id, guest_id) GROUP BY connector_id) i WHERE i.connector_id = k.id",
    "DELETE FROM identities WHERE coalesce(user_id, guest_id) = $1",
    "UPDATE identities SET guest_id = NULL WHERE guest_id = $1",
    "DELETE FROM missions WHERE owner_id = $1",
    "DELETE FROM workflows WHERE owner_id = $1",
    "DELETE FROM workflow_acceptances WHERE owner_id = $1",
    "DELETE FROM graphs WHERE owner_id = $1",
    /* In others' graphs their nodes stay, empty, so that what waits for one is not let loose. */
    "UPDATE nodes SET title = 'Erased', brief = '', command = NULL, input = NULL, error = NULL,"
    " result = left(result, 0) WHERE owner_id = $1",
    "DELETE FROM task_comments WHERE owner_id = $1",
    "UPDATE tasks SET labels = '[]' WHERE id IN (SELECT id FROM nodes WHERE owner_id = $1)",
    "UPDATE tasks SET assignee_id = NULL WHERE assignee_id = $1",

    /* A room's agents were shown their words in others' turns too, so those agents begin afresh. */
    "WITH said AS (DELETE FROM room_messages WHERE owner_id = $1 RETURNING room_id),"
    " seats AS (DELETE FROM room_seats WHERE room_id IN (TABLE said)"
    "  OR is_in_room(room_id, $1) RETURNING chat_id)"
    " UPDATE chats SET graph_id = NULL FROM seats WHERE id = chat_id",
    "DELETE FROM room_reactions WHERE owner_id = $1",
    "DELETE FROM room_people WHERE user_id = $1",

    "DELETE FROM reflections WHERE owner_id = $1",
    "DELETE FROM proposals WHERE owner_id = $1",
    "DELETE FROM memories WHERE owner_id = $1 AND scope = 'private'",
    "WITH kept AS (UPDATE memories SET owner_id = heir_of($1, project_id) WHERE owner_id = $1"
    "  RETURNING id, owner_id)"
    " UPDATE passages SET owner_id = kept.owner_id FROM kept WHERE subject_id = kept.id",
    "DELETE FROM terminals WHERE owner_id = $1",
    "DELETE FROM secrets WHERE owner_id = $1",
    "DELETE FROM git_credentials WHERE owner_id = $1",
    "DELETE FROM shares WHERE user_id = $1",
    "DELETE FROM share_links WHERE owner_id = $1",
    "DELETE FROM notifications WHERE owner_id = $1",
    "DELETE FROM budgets WHERE user_id = $1 OR (owner_id = $1 AND NOT by_admin)",
    "UPDATE users SET name = 'Erased person', role = least(role, 'viewer'),"
    " email = CASE WHEN role <> 'guest' THEN id || '@erased.invalid' END,"
    " password_hash = NULL, deactivated_at = coalesce(deactivated_at, now()), erased_at = now(),"
    " time_zone = NULL WHERE id = $1",
};

/* Messages are indexed only by chat. */
static bool delete_records(Db *db, const char *user_id, GError **error)
{
    /* However much they have, it must go. */
    db_be_patient(db);
    if (!bequeath(db, user_id, error) || !stop_runs(db, user_id, error) ||
        !delete_chats(db, user_id, error) ||
        !for_each(db,
                  "SELECT id, $1::uuid AS user_id FROM chats c WHERE " SQL_OPEN_TO_OTHERS
                  " AND (SELECT true FROM messages WHERE chat_id = c.id AND owner_id = $1 LIMIT 1)"
                  " ORDER BY 1",
                  user_id, leave_chat, error) ||
        !for_each(db, "SELECT id, owner_id AS user_id FROM projects WHERE owner_id = $1", user_id,
                  delete_project, error))
        return false;

    folder_discard(db, user_id);
    login_end_all(db, user_id);
    token_revoke_all(db, user_id);
    link_withdraw(db, user_id);
    factor_remove(db, user_id);
    identity_forget(db, user_id);
    for (size_t i = 0; i < G_N_ELEMENTS(last_statements); i++)
        db_defer(db, last_statements[i], DB_ARGS(user_id), NULL);
    return true;
}

/* Needs a transaction. */
static json_t *lock_person(Db *db, const char *id, GError **error)
{
    return user_check_not_last_admin(db, id, error) ? user_lock(db, id, error) : NULL;
}

static bool erase_caller(Db *db, void *data, GError **error)
{
    Request *request = data;
    json_auto_t *person = lock_person(db, request->user.text, error);
    request->audited = false; /* by a try that deadlocked */
    return person && delete_records(db, request->user.text, error) &&
           audit_success(request, NULL, error);
}

static bool confirm(Request *request, GError **error)
{
    json_auto_t *person = user_get(request->db, request->user.text, error);
    if (!person)
        return false;

    const char *password = request_text(request, "password");
    if (json_get_bool(person, "has_password"))
        return password ? account_check_password(request, password, error)
                        : fail(error, APP_ERROR_INVALID, "Give your password to confirm.");

    const char *email = request_text(request, "email");
    return (email && g_ascii_strcasecmp(email, json_get_text(person, "email")) == 0) ||
           fail(error, APP_ERROR_INVALID, "Give your own email address to confirm.");
}

static json_t *erase_account(Request *request, GError **error)
{
    bool erased = confirm(request, error) && db_transact(request->db, erase_caller, request, error);
    return erased ? json_null() : NULL;
}

static bool erase_if_deactivated(Request *request, GError **error)
{
    json_auto_t *person = lock_person(request->db, request->id.text, error);
    if (!person || json_has_text(person, "status", "erased"))
        return person != NULL;
    if (!json_has_text(person, "status", "deactivated"))
        return fail(error, APP_ERROR_CONFLICT, "Deactivate that person first.");
    return delete_records(request->db, request->id.text, error);
}

static json_t *erase_user(Request *request, GError **error)
{
    /* A guest cannot be deactivated. This lock holds back their next message instead. */
    db_defer(request->db, "SELECT FROM identities WHERE guest_id = $1 FOR UPDATE",
             DB_ARGS(request->id.text), NULL);
    g_autoptr(PGresult) guest = db_query(
        request->db, "SELECT FROM users WHERE id = $1 AND role = 'guest' FOR NO KEY UPDATE",
        DB_ARGS(request->id.text), error);
    bool erased =
        guest && (PQntuples(guest) > 0 ? delete_records(request->db, request->id.text, error)
                                       : erase_if_deactivated(request, error));
    return erased ? json_null() : NULL;
}

const Operation erase_operations[] = {
    { "POST", "/api/me/erase", "account erase", ACCESS_VIEWER, erase_account,
      "Erase your account and everything of yours, for good",
      .body = SHAPE({ "password", FIELD_SECRET, .optional = true, .max = 1000,
                      .about = "Your password, to confirm." },
                    { "email", FIELD_EMAIL, .optional = true, .max = 254,
                      .about = "Your email address instead, if you have no password." }) },
    { "POST", "/api/users/{id}/erase", "users erase", ACCESS_ADMIN, erase_user,
      "Erase a guest or a deactivated person, and everything of theirs, for good",
      .transaction = true },
    { 0 },
};
