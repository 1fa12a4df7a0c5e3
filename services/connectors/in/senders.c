#include "services/connectors/in/senders.h"

#include "common/chat/chat.h"
#include "common/sandbox/discard.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/connectors/platform.h"

#include <sodium.h>

/* 59 bits, which nobody guesses in the hour that a code lasts. */
#define CODE_LETTERS "23456789ABCDEFGHJKMNPQRSTVWXYZ"
enum { CODE_GROUPS = 3, CODE_GROUP_LENGTH = 4 };

/* A member answers for their guests, or a connector would be a way around the member's budget.
 * A guest chooses their name, so it is marked, lest it pass for a colleague's in a chat or a log.
 * Both can change, as when an admin is made a member, so each message brings them up to date. */
static void keep_guest(Db *db, const Sender *sender)
{
    db_defer(
        db,
        "WITH guest AS (SELECT $1::uuid AS id, i.name || ' (guest)' AS name,"
        "  CASE WHEN o.role <> 'admin' THEN o.id END AS sponsor_id FROM identities i"
        "  JOIN connectors k ON k.id = i.connector_id JOIN users o ON o.id = k.owner_id WHERE i.id = $2),"
        " kept AS (INSERT INTO users (id, name, sponsor_id, role) SELECT *, 'guest' FROM guest"
        "  WHERE NOT EXISTS (SELECT FROM users u WHERE (u.id, u.name) = ($1, guest.name)"
        "   AND u.sponsor_id IS NOT DISTINCT FROM guest.sponsor_id)"
        "  ON CONFLICT (id) DO UPDATE SET name = excluded.name, sponsor_id = excluded.sponsor_id)"
        " UPDATE identities SET guest_id = $1 WHERE id = $2 AND guest_id IS NULL",
        DB_ARGS(sender->user.text, sender->identity.text), NULL);
}

char *sender_look_up_name(const Session *session, const char *sender_id)
{
    const Bot *bot = session->bot;
    if (!bot->platform->sender_name)
        return NULL;
    g_autoptr(PGresult) named = db_query(
        session->db,
        "SELECT FROM identities WHERE connector_id = $1 AND sender_id = $2 AND name <> sender_id",
        DB_ARGS(bot->id.text, sender_id), NULL);
    if (!named || PQntuples(named) > 0)
        return NULL;

    Session hasty = *session;
    hasty.optional = true;
    g_autofree char *name = bot->platform->sender_name(&hasty, sender_id);
    return text_is_blank(name) ? NULL : text_summary(name, SENDER_NAME_CHARS);
}

/* Some events give only the sender's id, which must not replace a name. */
bool sender_find(Db *db, const Bot *bot, const char *sender_id, const char *name, Sender *sender,
                 GError **error)
{
    Id id = id_new();
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "WITH i AS (INSERT INTO identities AS old (id, connector_id, sender_id, name)"
        "  VALUES ($1, $2, $3, $4) ON CONFLICT (connector_id, sender_id)"
        "  DO UPDATE SET name = CASE WHEN $4 = $3 THEN old.name ELSE $4 END RETURNING old.*)"
        " SELECT i.id, i.user_id, i.guest_id, is_linked(i, k) AS is_linked,"
        " is_allowed(i, k) AS is_allowed, i.told_at > now() - interval '5 minutes' AS was_told,"
        " i.told_in_group_at > now() - interval '5 minutes' AS was_told_in_group,"
        " (SELECT deactivated_at IS NULL AND role >= 'member' FROM users WHERE id = i.user_id) AS may_chat"
        " FROM i JOIN connectors k ON k.id = i.connector_id",
        DB_ARGS(id.text, bot->id.text, sender_id, name), "connector", error);
    if (!rows)
        return false;

    *sender = (Sender){ .identity = id_from(row_text(rows, 0, "id")),
                        .was_told = row_bool(rows, 0, "was_told"),
                        .was_told_in_group = row_bool(rows, 0, "was_told_in_group") };
    const char *guest_id = row_text(rows, 0, "guest_id");
    if (row_bool(rows, 0, "is_linked")) {
        sender->standing = row_bool(rows, 0, "may_chat") ? SENDER_PERSON : SENDER_BARRED;
        sender->user = id_from(row_text(rows, 0, "user_id"));
    } else if (row_bool(rows, 0, "is_allowed")) {
        sender->standing = SENDER_GUEST;
        sender->user = guest_id ? id_from(guest_id) : id_new();
        keep_guest(db, sender);
    }
    return true;
}

void sender_note_told(Db *db, const Sender *sender, bool in_group)
{
    db_defer(db,
             in_group ? "UPDATE identities SET told_in_group_at = now() WHERE id = $1"
                      : "UPDATE identities SET told_at = now() WHERE id = $1",
             DB_ARGS(sender->identity.text), NULL);
}

char *sender_code_hash(const char *code)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    for (const char *at = code; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(letters, g_ascii_toupper(*at));
    return secret_hash(letters->str);
}

char *sender_new_code(Db *db, const Sender *sender)
{
    GString *code = g_string_new(NULL);
    for (int i = 0; i < CODE_GROUPS * CODE_GROUP_LENGTH; i++) {
        if (i > 0 && i % CODE_GROUP_LENGTH == 0)
            g_string_append_c(code, '-');
        g_string_append_c(code, CODE_LETTERS[randombytes_uniform(strlen(CODE_LETTERS))]);
    }
    g_autofree char *hash = sender_code_hash(code->str);
    db_defer(
        db,
        "UPDATE identities SET code_hash = $2, code_expires_at = now() + interval '1 hour' WHERE id = $1",
        DB_ARGS(sender->identity.text, hash), NULL);
    return g_string_free(code, false);
}

/* The row stays, without its name, so that the ledger still adds up. */
static bool erase_guest(Db *db, void *id, GError **error)
{
    g_autoptr(PGresult) chats =
        db_query(db, "SELECT id FROM chats WHERE owner_id = $1 ORDER BY id", DB_ARGS(id), error);
    if (!chats)
        return false;
    for (int row = 0; row < PQntuples(chats); row++)
        if (!chat_delete(db, id, row_text(chats, row, "id"), error))
            return false;

    folder_discard(db, id);
    db_defer(
        db,
        "UPDATE room_messages SET name = 'Former guest' WHERE owner_id = $1 AND kind = 'person'",
        DB_ARGS(id), NULL);
    db_defer(db, "UPDATE users SET name = 'Former guest', deactivated_at = now() WHERE id = $1",
             DB_ARGS(id), NULL);
    return true;
}

bool sender_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) guests = db_query(
        db,
        "WITH forgotten AS (DELETE FROM identities WHERE user_id IS NULL AND guest_id IS NULL"
        "  AND coalesce(told_at, created_at) < now() - interval '7 days')"
        " SELECT id FROM users WHERE role = 'guest' AND deactivated_at IS NULL"
        " EXCEPT SELECT guest_id FROM identities",
        DB_NO_ARGS, error);
    for (int row = 0; row < PQntuples(guests); row++) {
        Id id = id_from(row_text(guests, row, "id"));
        if (!db_transact(db, erase_guest, id.text, error))
            return false;
    }
    return guests != NULL;
}
