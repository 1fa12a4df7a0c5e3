/* oauth.h - What every OAuth client does. Calls block; any thread may call. Callers free results.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

typedef struct {
    const char *url;
    const char *authorization; /* the header's value; may be NULL */
    const char *form;          /* makes it a POST; may be NULL */
    bool may_refuse;           /* an OAuth error is an answer like any other */
    const json_t *json;        /* makes it a POST of this instead; may be NULL */
    bool public_only;
} ProviderCall;

/* Returns the JSON object that the provider answers with. If status is given, it gets the HTTP
 * status, or 0 if there was no answer. */
json_t *oauth_call(const ProviderCall *call, int *status, GError **error);

/* Appends name=value to a query or form, unless value is NULL. */
void form_add(GString *form, const char *name, const char *value);

/* A new query that asks for a code, with the proof of RFC 7636's S256. */
GString *oauth_code_query(const char *client_id, const char *redirect_uri, const char *state,
                          const char *verifier);

/* Says who the client is: in the form or, if it has a secret that is not wanted there, in the
 * Authorization value that is returned. */
char *oauth_identify(GString *form, const char *client_id, const char *secret, bool secret_in_form);

/* What a provider says is shown to people, and might quote our request. secret may be NULL. */
void oauth_withhold(json_t *answer, const char *secret);

/* Fails if an answer, from any endpoint, is an OAuth error. what is what was asked for. */
bool oauth_check_answer(const json_t *answer, const char *what, GError **error);

/* The same for what a browser brings back, which must also have a code and be from this issuer. */
bool oauth_check_return(const json_t *response, const char *issuer, bool names_itself,
                        GError **error);
