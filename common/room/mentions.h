/* mentions.h - Finds whom a message calls on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Sets is_mentioned[i] for each of the names that follows an @ in Markdown text, in any letter
 * case. At each @ only the longest counts, with its namesakes. Code, quoted lines and email
 * addresses mention nobody. */
void mentions_find(const char *text, const char *const *names, size_t n_names, bool *is_mentioned);
