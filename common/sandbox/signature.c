#include "common/sandbox/signature.h"

#include "common/error.h"
#include "common/secret.h"
#include "common/settings.h"

#include <sodium.h>

#define SCHEME "Covey-HMAC "

enum { MAX_SKEW_SECONDS = 60 };

char *signature_make(const Signed *request, const char *key, int64_t time)
{
    g_autofree char *head = g_strdup_printf("%" G_GINT64_FORMAT "\n%s\n%s\n%s\n", time,
                                            request->method, request->path, request->store);
    size_t length = 0;
    const void *body = request->body ? g_bytes_get_data(request->body, &length) : NULL;

    crypto_auth_hmacsha256_state state;
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, (const void *)key, strlen(key));
    crypto_auth_hmacsha256_update(&state, (const void *)head, strlen(head));
    crypto_auth_hmacsha256_update(&state, body, length);
    crypto_auth_hmacsha256_final(&state, mac);

    char hex[2 * sizeof mac + 1];
    return g_strdup_printf(SCHEME "%" G_GINT64_FORMAT " %s", time,
                           sodium_bin2hex(hex, sizeof hex, mac, sizeof mac));
}

bool signature_check(const Signed *request, const char *authorization, GError **error)
{
    int64_t signed_at = g_str_has_prefix(authorization, SCHEME)
                            ? g_ascii_strtoll(authorization + strlen(SCHEME), NULL, 10)
                            : 0;
    g_autofree char *expected = signature_make(request, settings.sandbox_key, signed_at);
    if (!secret_equal(authorization, expected))
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "The request is not signed with this sandbox's COVEY_SANDBOX_KEY.");

    int64_t now = time(NULL);
    if (signed_at < now - MAX_SKEW_SECONDS || signed_at > now + MAX_SKEW_SECONDS)
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "The request was signed over a minute from now. Check the clocks.");
    return true;
}
