/* cancel.h - Lets one thread call off what another is waiting for.
 *
 * Any threads may wait on a Cancel, and any may trigger it. A zeroed one is ready to use.
 * Times are on g_get_monotonic_time()'s clock.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A module that makes the owner wait guards its state with lock and signals changed, so that one
 * wait serves both its own news and a cancellation. */
typedef struct {
    GMutex lock;
    GCond changed;
    bool triggered;
} Cancel;

void cancel_trigger(Cancel *cancel);

/* Returns false with APP_ERROR_CANCELLED, at once, if triggered before or during the sleep. */
bool cancel_sleep(Cancel *cancel, int64_t milliseconds, GError **error);

void cancel_clear(Cancel *cancel);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cancel, cancel_clear)

static inline int64_t time_after_ms(int64_t milliseconds)
{
    return g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
}

/* Negative once the time has passed. */
static inline int64_t time_left_ms(int64_t time)
{
    return (time - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
}
