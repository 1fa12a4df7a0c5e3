/* oauth_client.h - Who Covey is to a server's authority, and the mcp_clients table. Calls block. */
#pragma once

#include "services/chat/mcp/oauth_discovery.h"

/* The page of the web app to which a browser comes back. Caller frees. */
char *client_redirect_uri(void);

/* A new object {client_id, client_secret?, secret_in_form}: the client that was given for this
 * server, or else a newly registered one. */
json_t *client_obtain(Db *db, const OAuthParty *party, const json_t *metadata, GError **error);

/* Stores the given client or, with a NULL client_id, removes it. secret may be NULL. */
bool client_give(Db *db, const OAuthParty *party, const char *client_id, const char *secret,
                 GError **error);
