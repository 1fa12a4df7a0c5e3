/* signature.h - Proves that a request to the sandbox comes from Covey.
 *
 * A signature is an HMAC, under that sandbox's own key, of the time, method, path, store and body.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *method;
    const char *path;
    GBytes *body;      /* may be NULL */
    const char *store; /* the installation's or the backend's, as the Covey-Store header names it */
} Signed;

/* The value of the Authorization header, at a time in seconds since 1970. Caller frees. */
char *signature_make(const Signed *request, const char *key, int64_t time);

/* Fails with APP_ERROR_UNAUTHENTICATED, also if the signature is over a minute from now. */
bool signature_check(const Signed *request, const char *authorization, GError **error);
