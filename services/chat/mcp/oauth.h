/* oauth.h - A person's OAuth token for an MCP server. Calls block, and take no transaction. */
#pragma once

#include "common/db/db.h"

typedef struct {
    const char *server_id;
    const char *url; /* a token goes only to the address that it was granted for */
    const char *person_id;
    bool public_only; /* also holds for every address that the server leads to */
} OAuthParty;

/* Sets header to "Authorization: Bearer …", which the caller frees, or to NULL if the person has
 * not connected. A token that has expired is renewed first. */
bool oauth_header(Db *db, const OAuthParty *party, char **header, GError **error);

/* For a 401 or 403, whose WWW-Authenticate is challenge, to a request that carried header; both may
 * be NULL. Returns true if there is a newer token, with which to try once more. Otherwise the error
 * says what the person should do, and the scopes asked for are kept for when they connect. */
bool oauth_recover(Db *db, const OAuthParty *party, int status, const char *challenge,
                   const char *header, GError **error);
