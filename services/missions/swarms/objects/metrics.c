/* metrics.c - Counts messages by sender. "NAME NUMBER" adds to a counter, and "get" reports. */
#include "services/missions/swarms/objects/handler.h"

enum { MAX_COUNTERS = 1000, MAX_NAME_BYTES = 64, MAX_AMOUNT = 1000 * 1000 * 1000 };

/* False if there is no room for it. */
static bool add(json_t *counters, const char *name, int64_t amount)
{
    if (json_object_size(counters) >= MAX_COUNTERS && !json_object_get(counters, name))
        return false;
    json_object_set_new(counters, name, json_integer(json_get_int(counters, name) + amount));
    return true;
}

/* Members come and go, so in time there may be more senders than counters. */
static void add_sender(json_t *senders, const char *name)
{
    if (!add(senders, name, 1))
        json_object_set_new(senders, "(others)",
                            json_integer(json_get_int(senders, "(others)") + 1));
}

static bool add_named(json_t *counters, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 2);
    gint64 amount = 0;
    if (g_strv_length(words) == 2 && strlen(words[0]) <= MAX_NAME_BYTES &&
        g_ascii_string_to_signed(g_strchug(words[1]), 10, -MAX_AMOUNT, MAX_AMOUNT, &amount, NULL))
        return add(counters, words[0], amount);
    return true;
}

static json_t *count(const json_t *input)
{
    const json_t *old = json_object_get(input, "state");
    json_auto_t *state = json_is_object(old)
                             ? json_deep_copy(old)
                             : json_pack("{s:i, s:{}, s:{}}", "messages", 0, "senders", "counters");
    g_autofree char *text = g_strstrip(g_strdup(json_get_text(input, "text")));
    if (g_ascii_strcasecmp(text, "get") == 0)
        return json_pack("{s:O}", "reply", state);

    if (json_has_text(input, "type", "message")) {
        add(state, "messages", 1);
        add_sender(json_object_get(state, "senders"), json_get_text(input, "from") ?: "(outside)");
        if (!add_named(json_object_get(state, "counters"), text))
            return json_pack("{s:s}", "fault", "It has 1,000 counters, and can keep no more.");
    }
    return json_pack("{s:O}", "state", state);
}

const ObjectHandler metrics_handler = { "metrics", &empty_shape, count };
