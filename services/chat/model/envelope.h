/* envelope.h - Spares the parsing of events that differ from the last only in one string, and in
 * the serial number and random padding that OpenAI gives each.
 *
 * Most of a stream is the same JSON around different words, and parsing it is most of what a
 * reply costs us.
 */
#pragma once

#include "common/json.h"

enum { MAX_SLOTS = 3 };

/* A stretch of the event that may differ. */
typedef struct {
    size_t start;
    size_t end;
    const char *filling; /* the bytes that it may hold; NULL for the string, with its quotes */
} Slot;

/* Starts zeroed. */
typedef struct {
    char *event; /* NULL while none is known */
    size_t length;
    Slot slots[MAX_SLOTS]; /* in order */
    size_t n_slots;
} Envelope;

/* Remembers an event, given a string that was parsed from it, if that string's place is certain. */
void envelope_learn(Envelope *envelope, const char *event, size_t length, const json_t *string);

/* If the event is the remembered one with another string in that place, returns the string as a new
 * reference; otherwise NULL. A NUL must follow the event. */
json_t *envelope_open(const Envelope *envelope, const char *event, size_t length);

void envelope_clear(Envelope *envelope);
