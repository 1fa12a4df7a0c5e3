#include "services/chat/model/envelope.h"

void envelope_clear(Envelope *envelope)
{
    g_clear_pointer(&envelope->event, g_free);
}

void envelope_learn(Envelope *envelope, const char *event, size_t length, const json_t *string)
{
    envelope_clear(envelope);
    /* Without escapes or bad bytes, a string stands in the event just as it was parsed. */
    if (!g_utf8_validate_len(event, length, NULL) || memchr(event, '\\', length))
        return;

    g_autofree char *quoted = g_strconcat("\"", json_string_value(string), "\"", NULL);
    const size_t size = strlen(quoted);
    const char *found = memmem(event, length, quoted, size);
    if (!found || memmem(found + 1, (size_t)(event + length - found) - 1, quoted, size))
        return;

    const size_t head = (size_t)(found - event);
    *envelope = (Envelope){ g_memdup2(event, length), length, head, length - head - size };
}

json_t *envelope_open(const Envelope *envelope, const char *event, size_t length)
{
    const size_t head = envelope->head;
    const size_t tail = envelope->tail;
    if (!envelope->event || length <= head + tail || memcmp(event, envelope->event, head) != 0 ||
        memcmp(event + length - tail, envelope->event + envelope->length - tail, tail) != 0)
        return NULL;

    json_auto_t *value = json_parse(event + head, length - head - tail, NULL);
    return json_is_string(value) ? g_steal_pointer(&value) : NULL;
}
