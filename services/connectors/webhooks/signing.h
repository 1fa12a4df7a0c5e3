/* signing.h - A webhook's secrets, and the signatures made with them.
 *
 * Secrets are an object: {secret}, and for a while after a rotation also {old_secret, old_until}.
 * Times are Unix times. Callers free every result, and any thread may call.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

typedef enum { SCHEME_GITHUB, SCHEME_STANDARD } Scheme;

static inline Scheme scheme_named(const char *name)
{
    return g_str_equal(name, "github") ? SCHEME_GITHUB : SCHEME_STANDARD;
}

/* A request's body and signature. The id and timestamp are those of SCHEME_STANDARD. */
typedef struct {
    GBytes *body;
    const char *signature;
    const char *id;
    const char *timestamp;
} SignedRequest;

/* With no secret given, it makes one. */
json_t *signing_new_secrets(Scheme scheme, const char *given, GError **error);

/* Lets the secret that these replace work too, until then. */
void signing_keep_old(json_t *secrets, const json_t *replaced, int64_t until);

/* The value of the scheme's header: a signature for each secret in force, between spaces. */
char *signing_sign(Scheme scheme, const json_t *secrets, const SignedRequest *request, int64_t now);

/* Compares in constant time, and fails with APP_ERROR_UNAUTHENTICATED. */
bool signing_check(Scheme scheme, const json_t *secrets, const SignedRequest *request, int64_t now,
                   GError **error);
