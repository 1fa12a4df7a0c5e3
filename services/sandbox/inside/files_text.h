/* files_text.h - A file's bytes as lines of text. These functions are pure.
 *
 * A model sees no byte order mark, and LF for CRLF. Lines are numbered from 1, and end at LF, as
 * they do for grep and diff.
 */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* Refuses binary and UTF-16 files, by name. A few stray bytes do not make a file binary. */
bool content_check_text(const GString *content, const char *name, GError **error);

/* True if most lines end with CRLF. */
bool content_uses_crlf(const GString *content);

/* How many lines begin in these bytes. */
int64_t content_count_lines(const char *bytes, size_t length);

/* A copy with LF for each CRLF. */
GString *content_with_lf(const char *bytes, size_t length);

typedef struct {
    int64_t first;
    int64_t last; /* 0 for the end */
    size_t max_bytes;
} LineRange;

/* Appends those lines as valid text, as many as fit but at least one, and then notes in brackets
 * on what it left out or replaced. Fails if the range holds none. */
bool content_show(const GString *content, LineRange range, GString *out, GError **error);
