#include "services/chat/mcp/oauth.h"

#include "common/cancel.h"
#include "services/chat/mcp/oauth_challenge.h"
#include "services/chat/mcp/oauth_grant.h"
#include "services/chat/mcp/oauth_tokens.h"

#define HOW_TO_CONNECT "on its page in the Toolbox."

enum { PATIENCE_MS = 20000, PAUSE_MS = 50 };

static char *header_of(const json_t *terms)
{
    const char *token = json_get_text(terms, "access_token");
    return token ? g_strconcat("Authorization: Bearer ", token, NULL) : NULL;
}

/* Needs the grant's claim. Leaves header NULL if the authority has ended the grant. */
static bool renew(Db *db, const OAuthParty *party, const json_t *grant, char **header,
                  GError **error)
{
    json_auto_t *terms = grant_terms(grant);
    g_autoptr(GString) form = g_string_new("grant_type=refresh_token");
    form_add(form, "refresh_token", json_get_text(terms, "refresh_token"));
    g_autoptr(GError) cause = NULL;
    bool renewed = tokens_request(party, terms, form, &cause);
    bool has_ended = error_is(cause, APP_ERROR_UNAUTHENTICATED);
    if (!grant_release(db, grant, has_ended ? NULL : terms, error))
        return false;

    if (renewed)
        *header = header_of(terms);
    else if (!has_ended)
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "Your login was not renewed. ");
    return renewed || has_ended;
}

/* An authority may take a second use of a refresh token for theft, and revoke the grant. So of all
 * who need a new token, in any copy, one asks and the rest wait, holding no connection. */
static bool find_header(Db *db, const OAuthParty *party, const char *refused, char **header,
                        GError **error)
{
    for (int64_t until = time_after_ms(PATIENCE_MS); time_left_ms(until) > 0;) {
        json_auto_t *grant = grant_read(db, party, error);
        json_auto_t *terms = grant_terms(grant);
        g_autofree char *stored = header_of(terms);
        bool is_stale = tokens_are_due(terms) || g_strcmp0(stored, refused) == 0;
        if (!is_stale || !json_get_text(terms, "refresh_token")) {
            *header = g_steal_pointer(&stored);
            return grant != NULL;
        }

        bool claimed = false;
        if (!grant_claim(db, grant, &claimed, error))
            return false;
        if (claimed)
            return renew(db, party, grant, header, error);
        g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    return fail(error, APP_ERROR_UPSTREAM, "Your login at the server is slow to be renewed.");
}

bool oauth_header(Db *db, const OAuthParty *party, char **header, GError **error)
{
    *header = NULL;
    return find_header(db, party, NULL, header, error);
}

bool oauth_recover(Db *db, const OAuthParty *party, int status, const char *challenge,
                   const char *header, GError **error)
{
    g_autofree char *reason = challenge_parameter(challenge, "error");
    bool wants_more = g_strcmp0(reason, "insufficient_scope") == 0;
    if (status != 401 && !wants_more)
        return fail(error, APP_ERROR_UPSTREAM, "The server refused, with status %d.", status);

    g_autofree char *newer = NULL;
    if (!wants_more && !find_header(db, party, header, &newer, error))
        return false;
    if (newer && g_strcmp0(newer, header) != 0)
        return true;

    if (!grant_note_challenge(db, party, challenge ?: "", error))
        return false;
    if (wants_more)
        return fail(error, APP_ERROR_UPSTREAM,
                    "The server needs more permission for that. Connect again " HOW_TO_CONNECT);
    return fail(
        error, APP_ERROR_UPSTREAM,
        "The server wants a login (401). Check your key for it, or connect " HOW_TO_CONNECT);
}
