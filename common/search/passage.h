/* passage.h - Cuts long text into passages, at the most natural breaks that are near. */
#pragma once

#include <stddef.h>

/* About 300 tokens in any script, which even small embedding models take whole. */
enum { PASSAGE_MAX_BYTES = 1200 };

/* The length of the passage with which text starts; 0 only at its end. */
size_t passage_length(const char *text);
