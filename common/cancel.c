#include "common/cancel.h"

#include "common/error.h"

void cancel_trigger(Cancel *cancel)
{
    g_mutex_lock(&cancel->lock);
    cancel->triggered = true;
    g_cond_broadcast(&cancel->changed);
    g_mutex_unlock(&cancel->lock);
}

bool cancel_sleep(Cancel *cancel, int64_t milliseconds, GError **error)
{
    int64_t until = time_after_ms(milliseconds);

    g_mutex_lock(&cancel->lock);
    while (!cancel->triggered && g_cond_wait_until(&cancel->changed, &cancel->lock, until))
        continue;
    bool triggered = cancel->triggered;
    g_mutex_unlock(&cancel->lock);

    return !triggered || fail(error, APP_ERROR_CANCELLED, "Cancelled.");
}

void cancel_clear(Cancel *cancel)
{
    g_cond_clear(&cancel->changed);
    g_mutex_clear(&cancel->lock);
}
