#include "services/chat/mcp/oauth_grant.h"

#include "common/secret.h"
#include "common/text.h"
#include "services/chat/mcp/oauth_tokens.h"

enum { MAX_CHALLENGE_CHARS = 8000 };

json_t *grant_read(Db *db, const OAuthParty *party, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT id, scope, challenge, sealed_tokens FROM mcp_grants"
                 " WHERE server_id = $1 AND owner_id = $2 AND url = $3",
                 DB_ARGS(party->server_id, party->person_id, party->url), error);
    if (!rows)
        return NULL;
    return PQntuples(rows) > 0 ? row_json(rows, 0) : json_null();
}

json_t *grant_ensure(Db *db, const OAuthParty *party, GError **error)
{
    Id id = id_new();
    bool exists =
        db_exec(db,
                "INSERT INTO mcp_grants (id, server_id, owner_id, url)"
                " SELECT $1, id, $3, url FROM mcp_servers WHERE id = $2 AND url = $4"
                " ON CONFLICT (server_id, owner_id) DO UPDATE SET id = $1, url = $4, scope = NULL,"
                "  challenge = NULL, sealed_tokens = NULL, state_hash = NULL, sealed_attempt = NULL"
                " WHERE mcp_grants.url <> $4",
                DB_ARGS(id.text, party->server_id, party->person_id, party->url), error);
    json_t *grant = exists ? grant_read(db, party, error) : NULL;
    if (json_is_null(grant))
        return fail_null(error, APP_ERROR_CONFLICT, "The server has just been changed or deleted.");
    return grant;
}

json_t *grant_terms(const json_t *grant)
{
    return secret_open_json(json_get_text(grant, "sealed_tokens"), json_get_text(grant, "id"));
}

bool grant_note_challenge(Db *db, const OAuthParty *party, const char *challenge, GError **error)
{
    json_auto_t *grant = grant_ensure(db, party, error);
    g_autofree char *text = text_from_bytes(challenge, strnlen(challenge, MAX_CHALLENGE_CHARS));
    return grant && db_exec(db, "UPDATE mcp_grants SET challenge = $2 WHERE id = $1",
                            DB_ARGS(json_get_text(grant, "id"), text), error);
}

bool grant_begin(Db *db, const json_t *grant, const char *state, const json_t *terms,
                 GError **error)
{
    const char *id = json_get_text(grant, "id");
    g_autofree char *hash = secret_hash(state);
    g_autofree char *sealed = secret_seal_json(terms, id);
    return db_exec(db,
                   "UPDATE mcp_grants SET state_hash = $2, sealed_attempt = $3, begun_at = now()"
                   " WHERE id = $1",
                   DB_ARGS(id, hash, sealed), error);
}

json_t *grant_resume(Db *db, const char *person_id, const char *state, GError **error)
{
    g_autofree char *hash = secret_hash(state);
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE mcp_grants SET state_hash = NULL WHERE owner_id = $1 AND state_hash = $2"
                 " AND begun_at > now() - interval '30 minutes'"
                 " RETURNING id, server_id, url, sealed_attempt AS _sealed",
                 DB_ARGS(person_id, hash), error);
    if (!rows)
        return NULL;
    json_t *terms = PQntuples(rows) > 0
                        ? secret_open_json(row_text(rows, 0, "_sealed"), row_text(rows, 0, "id"))
                        : NULL;
    if (!terms)
        return fail_null(error, APP_ERROR_NOT_FOUND,
                         "That link is used up, is over half an hour old, or was made for someone "
                         "else. Connect again.");
    json_t *attempt = row_json(rows, 0);
    json_object_set_new(attempt, "terms", terms);
    return attempt;
}

/* The session and the tools that a person had at the server came with the account they had. */
static bool forget_account(Db *db, const OAuthParty *party, GError **error)
{
    return db_exec(db,
                   "WITH k AS (UPDATE mcp_connections SET protocol = NULL, session = NULL,"
                   "  listed_at = NULL WHERE server_id = $1 AND owner_id = $2 AND chat_id IS NULL"
                   "  RETURNING id) DELETE FROM mcp_tools WHERE connection_id IN (TABLE k)",
                   DB_ARGS(party->server_id, party->person_id), error);
}

bool grant_finish(Db *db, const OAuthParty *party, const json_t *attempt, GError **error)
{
    const char *id = json_get_text(attempt, "id");
    const json_t *terms = json_object_get(attempt, "terms");
    g_autofree char *sealed = secret_seal_json(terms, id);
    g_autoptr(PGresult) rows =
        db_query_one(db,
                     "UPDATE mcp_grants SET sealed_tokens = $2, scope = $3, challenge = NULL,"
                     " renewing_until = NULL WHERE id = $1 RETURNING id",
                     DB_ARGS(id, sealed, json_get_text(terms, "scope")), "connection", error);
    return rows && forget_account(db, party, error);
}

/* The claim outlasts the request's own limit, and so lapses only if its holder has died. */
bool grant_claim(Db *db, const json_t *grant, bool *claimed, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE mcp_grants SET renewing_until = now() + interval '15 seconds'"
                 " WHERE id = $1 AND sealed_tokens = $2 AND coalesce(renewing_until < now(), true)"
                 " RETURNING id",
                 DB_ARGS(json_get_text(grant, "id"), json_get_text(grant, "sealed_tokens")), error);
    *claimed = PQntuples(rows) > 0;
    return rows != NULL;
}

bool grant_release(Db *db, const json_t *grant, const json_t *terms, GError **error)
{
    const char *id = json_get_text(grant, "id");
    g_autofree char *sealed = terms ? secret_seal_json(terms, id) : NULL;
    return db_exec(db,
                   "UPDATE mcp_grants SET sealed_tokens = $3, renewing_until = NULL"
                   " WHERE id = $1 AND sealed_tokens = $2",
                   DB_ARGS(id, json_get_text(grant, "sealed_tokens"), sealed), error);
}

bool grant_delete(Db *db, const OAuthParty *party, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "DELETE FROM mcp_grants WHERE server_id = $1 AND owner_id = $2 RETURNING sealed_tokens",
        DB_ARGS(party->server_id, party->person_id), error);
    bool was_connected = PQntuples(rows) > 0 && row_text(rows, 0, "sealed_tokens");
    return rows && (!was_connected || forget_account(db, party, error));
}
