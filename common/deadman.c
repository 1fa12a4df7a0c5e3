#include "common/deadman.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

enum { FROZEN_SECONDS = 30, WIND_SECONDS = 2 };

static timer_t timer;

static gboolean wind(void *data G_GNUC_UNUSED)
{
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = FROZEN_SECONDS }, NULL);
    return G_SOURCE_CONTINUE;
}

/* No other signal reaches a process that is stopped. */
bool deadman_start(GError **error)
{
    struct sigevent end = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
    if (timer_create(CLOCK_MONOTONIC, &end, &timer) < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "Cannot make a timer: %s.", g_strerror(errno));
    wind(NULL);
    g_timeout_add_seconds_full(G_PRIORITY_HIGH, WIND_SECONDS, wind, NULL, NULL);
    return true;
}
