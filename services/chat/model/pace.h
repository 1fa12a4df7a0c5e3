/* pace.h - How long a model's stream gathers before it is read again.
 *
 * Each read becomes a piece of a draft, which costs every process between here and the listener
 * about the same, however little it holds. So all streams share a number of reads a second: when
 * thousands run at once their pieces grow, and there is time left to start the next turn.
 */
#pragma once

#include <glib.h>

typedef struct {
    GMutex lock;
    int64_t spacing; /* microseconds between the reads of all streams together */
    int64_t booked;  /* the time of the last read given out */
} Pace;

enum {
    PACE_MIN_MS = 25, /* too short to see, long enough to batch a fast model's deltas */
    PACE_MAX_MS = 1000,
};

/* The one that this process's model calls share. */
Pace *pace_shared(void);

/* Books a read for a stream that has just been read, and gives its monotonic time. */
int64_t pace_book(Pace *pace, int64_t now);
