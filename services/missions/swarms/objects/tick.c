/* tick.c - Broadcasts at intervals. The messages "stop" and "start" switch it off and on. */
#include "services/missions/swarms/config.h"
#include "services/missions/swarms/objects/handler.h"

static bool says(const json_t *input, const char *word)
{
    g_autofree char *text = g_strstrip(g_strdup(json_get_text(input, "text")));
    return json_has_text(input, "type", "message") && g_ascii_strcasecmp(text, word) == 0;
}

static json_t *keep_time(const json_t *input)
{
    const json_t *config = json_object_get(input, "config");
    const json_t *state = json_object_get(input, "state");
    bool was_stopped = json_get_bool(state, "stopped");
    bool stopped = says(input, "stop") || (was_stopped && !says(input, "start"));
    bool strikes = !stopped && json_has_text(input, "type", "timer");

    json_t *output =
        json_pack("{s:{s:I, s:b}}", "state", "ticks",
                  (json_int_t)json_get_int(state, "ticks") + strikes, "stopped", stopped);
    if (strikes)
        json_object_set(output, "broadcast", json_object_get(config, "text"));
    if (!stopped && (strikes || was_stopped || json_has_text(input, "type", "init")))
        json_object_set(output, "timer_seconds", json_object_get(config, "every_seconds"));
    return output;
}

const ObjectHandler tick_handler = {
    "tick",
    SHAPE({ "every_seconds", FIELD_INTEGER, .fallback = "60", .min = 1, .max = MAX_TIMER_SECONDS,
            .about = "The time from one tick to the next." },
          { "text", FIELD_TEXT, .fallback = "\"tick\"", .min = 1, .max = 8000,
            .about = "What it broadcasts." }),
    keep_time,
};
