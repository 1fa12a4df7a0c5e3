/* oauth_grant.h - The mcp_grants table: what one person has let Covey do at one server. */
#pragma once

#include "common/db/rows.h"
#include "common/id.h"
#include "services/chat/mcp/oauth.h"

/* A new object {id, scope, challenge, sealed_tokens}, or JSON null if they have none at this url.
 */
json_t *grant_read(Db *db, const OAuthParty *party, GError **error);

/* The same, made if need be. One that was for another url is emptied. */
json_t *grant_ensure(Db *db, const OAuthParty *party, GError **error);

/* Its terms (see oauth_tokens.h) as a new object, or NULL if the person is not connected. */
json_t *grant_terms(const json_t *grant);

bool grant_note_challenge(Db *db, const OAuthParty *party, const char *challenge, GError **error);

/* Keeps the terms of a login that has begun, in place of any other that is unfinished. */
bool grant_begin(Db *db, const json_t *grant, const char *state, const json_t *terms,
                 GError **error);

/* Gives them back once, to that person only, as a new object {id, server_id, url, terms}. */
json_t *grant_resume(Db *db, const char *person_id, const char *state, GError **error);

/* Stores the tokens of a login that was resumed. */
bool grant_finish(Db *db, const OAuthParty *party, const json_t *attempt, GError **error);

/* Takes the sole right to renew the tokens as they were read; if they have changed, or another has
 * that right, claimed is false. */
bool grant_claim(Db *db, const json_t *grant, bool *claimed, GError **error);

/* Gives that right up, leaving these terms; with NULL, the person is no longer connected. */
bool grant_release(Db *db, const json_t *grant, const json_t *terms, GError **error);

bool grant_delete(Db *db, const OAuthParty *party, GError **error);
