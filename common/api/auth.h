/* auth.h - Who is calling, and whether they may. */
#pragma once

#include "common/api/request.h"

/* Sets the request's user and access from its bearer token or cookie, unless needed is
 * ACCESS_PUBLIC. Refuses what a token's scopes rule out, and a browser's write from another
 * origin, even a public one. For ACCESS_SIGNED it reads the body, which the signature covers, into
 * the request's upload. */
bool auth_check(Request *request, Access needed, GError **error);

/* The part of that which concerns the role of a caller who is known. */
bool auth_check_level(const Request *request, Access needed, GError **error);

/* For a transaction that gives the caller a new way in. Locks their row and checks their token or
 * login again, so that a reset or deactivation either stops this or comes after it. */
bool auth_hold(Request *request, GError **error);

/* A token that acts as a run's person, in operations that are tools, while that lease holds the
 * run. Caller frees. */
char *auth_run_token(const Id *run, const Id *lease);

/* For callers who stay connected. Takes an object whose keys are requests' credentials, and returns
 * a new one that says of each whether it still works. */
json_t *auth_recheck(Db *db, const json_t *credentials, GError **error);

/* Call after a token or login has been removed, so that streams opened with it end at once. */
#define NEWS_CREDENTIALS "credentials"
void auth_announce_revocation(void);

/* The same as a DbCommitted, for a statement that returns a row for each that it removed. */
void auth_announce_removed(const PGresult *rows);

/* "public", "viewer", "member" or "admin". */
const char *auth_level_name(Access access);

/* The other way round; ACCESS_PUBLIC for any other name. */
Access auth_level(const char *name);

/* The login cookie's value, or NULL. Caller frees. */
char *auth_cookie(const Request *request);

/* Sets the login cookie; a lifetime of 0 removes it. */
void auth_set_cookie(Request *request, const char *value, int seconds);

/* A second cookie, which outlives a login and is sent only with the next. Caller frees. */
char *auth_browser_mark(const Request *request);
void auth_mark_browser(Request *request, const char *value);

/* Call once, before any request. */
void auth_init(const char *installation_id);
