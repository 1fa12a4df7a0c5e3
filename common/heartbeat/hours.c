#include "common/heartbeat/hours.h"

#include "common/time/zone.h"

enum { QUARTER_HOUR = 15 * MINUTE_SECONDS };

bool hours_parse_time(const char *text, const char *name, int *seconds, GError **error)
{
    if (!g_regex_match_simple("\\A(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)\\z", text, 0, 0))
        return fail(error, APP_ERROR_INVALID,
                    "%s must be a time on the 24-hour clock, such as 08:30 or 22:00.", name);
    char *colon = NULL;
    int64_t hour = g_ascii_strtoll(text, &colon, 10);
    int64_t minute = g_ascii_strtoll(colon + 1, NULL, 10);
    *seconds = (int)((hour * HOUR_SECONDS + minute * MINUTE_SECONDS) % DAY_SECONDS);
    return true;
}

/* How long a clock takes from showing one time to showing another. */
static int64_t forward(int64_t from, int64_t to)
{
    return ((to - from) % DAY_SECONDS + DAY_SECONDS) % DAY_SECONDS;
}

int64_t hours_next_active(const Hours *hours, int64_t ms)
{
    if (hours->from == hours->until)
        return ms;

    for (int64_t time = ms / 1000;;) {
        int64_t shown = time + zone_offset(hours->zone, time);
        if (forward(hours->from, shown) < forward(hours->from, hours->until))
            return MAX(ms, time * 1000);
        /* Clocks are changed only on a quarter of an hour, so no step passes over a change. */
        time += MIN(forward(shown, hours->from), QUARTER_HOUR - time % QUARTER_HOUR);
    }
}
