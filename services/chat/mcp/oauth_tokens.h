/* oauth_tokens.h - Asks an authority for tokens. Calls block.
 *
 * Terms are an object with all that this takes: a client (see oauth_client.h), token_endpoint and
 * resource. Once granted, they also have access_token, and perhaps refresh_token and renew_at.
 */
#pragma once

#include "services/chat/mcp/oauth_discovery.h"

/* Sends the form, to which it adds, and puts the tokens into terms. APP_ERROR_UNAUTHENTICATED means
 * that asking again would not help. */
bool tokens_request(const OAuthParty *party, json_t *terms, GString *form, GError **error);

/* Whether the access token has run out, or nearly. */
bool tokens_are_due(const json_t *terms);
