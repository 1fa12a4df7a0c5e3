#include "services/chat/model/envelope.h"

/* Members that no wire format reads. */
static const struct {
    const char *opening;
    const char *filling;
} unread[MAX_SLOTS - 1] = {
    { "\"sequence_number\":", G_CSET_DIGITS },
    { "\"obfuscation\":\"", G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_" },
};

void envelope_clear(Envelope *envelope)
{
    g_clear_pointer(&envelope->event, g_free);
}

static void add_slot(Envelope *envelope, const char *start, size_t length, const char *filling)
{
    const size_t offset = (size_t)(start - envelope->event);
    size_t place = envelope->n_slots++;
    for (; place > 0 && envelope->slots[place - 1].start > offset; place--)
        envelope->slots[place] = envelope->slots[place - 1];
    envelope->slots[place] = (Slot){ offset, offset + length, filling };
}

void envelope_learn(Envelope *envelope, const char *event, size_t length, const json_t *string)
{
    envelope_clear(envelope);
    /* Without escapes or bad bytes, a string stands in the event just as it was parsed. */
    if (!g_utf8_validate_len(event, length, NULL) || memchr(event, '\\', length))
        return;

    *envelope = (Envelope){ .event = g_strndup(event, length), .length = length };
    g_autofree char *quoted = g_strconcat("\"", json_string_value(string), "\"", NULL);
    const char *found = strstr(envelope->event, quoted);
    if (!found || strstr(found + 1, quoted)) {
        envelope_clear(envelope);
        return;
    }
    add_slot(envelope, found, strlen(quoted), NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(unread); i++) {
        const char *member = strstr(envelope->event, unread[i].opening);
        const char *value = member ? member + strlen(unread[i].opening) : "";
        if (strspn(value, unread[i].filling) > 0)
            add_slot(envelope, value, strspn(value, unread[i].filling), unread[i].filling);
    }
}

/* From its opening quote to past its closing one, if it is a string at all. */
static size_t string_length(const char *text, size_t room)
{
    size_t at = 1;
    while (at < room && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
    return MIN(at + 1, room);
}

json_t *envelope_open(const Envelope *envelope, const char *event, size_t length)
{
    if (!envelope->event)
        return NULL;
    json_auto_t *string = NULL;
    const char *end = event + length;
    size_t known = 0; /* how far into the remembered event this one has been followed */

    for (const Slot *slot = envelope->slots; slot < envelope->slots + envelope->n_slots; slot++) {
        const size_t same = slot->start - known;
        if (same >= (size_t)(end - event) || memcmp(event, envelope->event + known, same) != 0)
            return NULL;
        event += same;
        const size_t size = slot->filling ? strspn(event, slot->filling)
                                          : string_length(event, (size_t)(end - event));
        if (!slot->filling)
            string = json_parse(event, size, NULL);
        event += size;
        known = slot->end;
    }
    const size_t rest = envelope->length - known;
    bool fits = rest == (size_t)(end - event) && memcmp(event, envelope->event + known, rest) == 0;
    return fits && json_is_string(string) ? g_steal_pointer(&string) : NULL;
}
