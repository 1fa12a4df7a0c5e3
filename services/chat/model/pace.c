#include "services/chat/model/pace.h"

/* A piece takes about 100 µs in all, so a copy spends at most a fifth of the machine on them. */
enum { READS_A_SECOND_A_CORE = 2000 };

static void *make_shared(void *data G_GNUC_UNUSED)
{
    static Pace pace;
    pace.spacing = G_USEC_PER_SEC / READS_A_SECOND_A_CORE / g_get_num_processors();
    return &pace;
}

Pace *pace_shared(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_shared, NULL);
}

int64_t pace_book(Pace *pace, int64_t now)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pace->lock);
    pace->booked =
        CLAMP(pace->booked + pace->spacing, now, now + PACE_MAX_MS * G_TIME_SPAN_MILLISECOND);
    return MAX(pace->booked, now + PACE_MIN_MS * G_TIME_SPAN_MILLISECOND);
}
