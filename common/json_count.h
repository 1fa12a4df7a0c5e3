/* json_count.h - Bounds the memory that a parsed document takes.
 *
 * Bytes are no bound: Jansson needs over 200 for a value that was written in three, as "{},".
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A batch of the widest embeddings has 262,144. */
enum { JSON_MAX_VALUES = 300 * 1000 };
#define JSON_MAX_VALUES_TEXT "300,000"

/* Whether this JSON holds at most JSON_MAX_VALUES. It is not parsed, and need not be valid. */
bool json_fits_count(const char *bytes, size_t length);
