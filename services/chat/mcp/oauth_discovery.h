/* oauth_discovery.h - Finds who grants tokens for an MCP server. Calls block. */
#pragma once

#include "common/oauth.h"
#include "services/chat/mcp/oauth.h"

typedef struct {
    json_t *metadata; /* the authorization server's, with its three endpoints checked */
    char *resource;   /* the server, as a token should name it */
    GString *scope;   /* what to ask for */
} Authority;

/* challenge is the last that the server gave this person, and scope what they have asked for
 * before; both may be NULL. Clear the authority afterwards, even after a failure. */
bool authority_find(const OAuthParty *party, const char *challenge, const char *scope,
                    Authority *authority, GError **error);

void authority_clear(Authority *authority);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Authority, authority_clear)

/* Whether an address that the server led to must pass the address filter. An admin who gave a
 * private server vouched for its host, but not for others that it names. */
bool authority_is_filtered(const OAuthParty *party, const char *url);
