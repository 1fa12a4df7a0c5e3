/* envelope.h - Spares the parsing of events that differ from the last only in one string.
 *
 * Most of a stream is the same JSON around different words, and parsing it is most of what a
 * reply costs us.
 */
#pragma once

#include "common/json.h"

/* Starts zeroed. */
typedef struct {
    char *event; /* NULL while none is known */
    size_t length;
    size_t head; /* bytes before the string */
    size_t tail; /* bytes after it */
} Envelope;

/* Remembers an event, given a string that was parsed from it, if that string's place is certain. */
void envelope_learn(Envelope *envelope, const char *event, size_t length, const json_t *string);

/* If the event is the remembered one with another string in that place, returns the string as a new
 * reference; otherwise NULL. */
json_t *envelope_open(const Envelope *envelope, const char *event, size_t length);

void envelope_clear(Envelope *envelope);
