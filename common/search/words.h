/* words.h - Cuts text into the words that are indexed and looked for.
 *
 * A word is a run of letters and digits, without case, accents or width. Scripts that are written
 * without spaces give every pair of neighbours, and each Chinese character alone too. So the words
 * of a part of a text are always parts of that text's words.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { WORD_MAX_BYTES = 64 };

/* Follows a word that was cut to that size. */
#define WORD_CUT "…"

/* Returns a new array of the first max_words, in order, with repeats. */
GPtrArray *words_split(const char *text, size_t max_words);

/* The same as a JSON list, less WORD_CUT. Caller frees. */
char *words_as_json(const char *text, size_t max_words);

/* Appends the text's words to a tsvector's literal. weight is "" or one of its letters. */
void words_append(GString *tsvector, const char *text, const char *weight);

/* Whether typed is a part of word, or likely another form or a misspelling of it. */
bool words_are_near(const char *typed, const char *word);
