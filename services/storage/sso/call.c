#include "services/storage/sso/call.h"

#include "common/slots.h"

/* Strangers can set these calls off, so a provider that hangs gets half the request threads. */
enum { MAX_CALLS = 12 };

json_t *call_provider(const ProviderCall *call, GError **error)
{
    static Slots calls = { .most = MAX_CALLS };
    g_autoptr(Slot) slot = slot_take(&calls);
    if (!slot)
        return fail_null(error, APP_ERROR_UNAVAILABLE,
                         "Too many logins are waiting for the provider. Try again shortly.");
    return oauth_call(call, NULL, error);
}
