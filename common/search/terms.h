/* terms.h - Turns a question into full-text queries, by way of the vocabulary of what is searched.
 */
#pragma once

#include "common/db/db.h"

typedef struct {
    /* A tsquery for the passages that are worth ranking: those with rare words, or with enough
     * common ones. There are about as many however large the shelves are. NULL if none is. */
    char *sieve;
    /* JSON: [{forms, n_forms, weight}], a tsquery for each word's forms, and how telling it is. */
    char *weights;
} Terms;

/* shelves is an array's literal, and n_passages their size. Fills a zeroed Terms. */
bool terms_find(Db *db, const char *shelves, int64_t n_passages, const char *question, Terms *terms,
                GError **error);

void terms_clear(Terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Terms, terms_clear)
