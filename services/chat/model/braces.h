/* braces.h - Finds where a JSON object ends, without parsing it, in text that comes in pieces. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
typedef struct {
    size_t depth;
    bool in_string;
    bool escaped;
    bool closed; /* the brace that matches the first one has been passed */
} BraceWalk;

/* Walks on until closed, and returns how many bytes that took. Braces in strings do not count. */
size_t braces_walk(BraceWalk *walk, const char *text, size_t length);
