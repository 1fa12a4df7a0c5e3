/* circles.h - Notices when a run is going in circles. It does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One finished tool call. */
typedef struct {
    int64_t step;
    const char *tool;
    const char *call_hash; /* of the tool and its arguments */
    const char *result_hash;
    bool is_error;
    bool polls; /* its tool is meant to be called again and again */
} Footprint;

typedef struct {
    const char *pattern; /* in words, to follow "The agent has"; NULL if there is none */
    bool stops;
} Circling;

/* Judges a run's calls, oldest first, as a step ends. A run is stopped only if the step before had
 * earned a warning, so that the model always gets to read one. */
Circling circles_judge(const Footprint *calls, size_t n_calls);
