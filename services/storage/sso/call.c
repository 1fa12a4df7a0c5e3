#include "services/storage/sso/call.h"

/* Strangers can set these calls off, so a provider that hangs gets half the request threads. */
enum { MAX_CALLS = 12 };

static int n_calls;

json_t *call_provider(const ProviderCall *call, GError **error)
{
    json_t *answer = NULL;
    if (g_atomic_int_add(&n_calls, 1) < MAX_CALLS)
        answer = oauth_call(call, NULL, error);
    else
        fail(error, APP_ERROR_UNAVAILABLE,
             "Too many logins are waiting for the provider. Try again shortly.");
    g_atomic_int_add(&n_calls, -1);
    return answer;
}
