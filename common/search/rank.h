/* rank.h - Puts the passages that words and vectors found into one order. */
#pragma once

#include "common/search/vector.h"

typedef struct {
    int row; /* the caller's */
    const char *text;
    double lexical; /* 0 if it has none of the words */
    double boost;   /* for its weight and age */
    Vector *vector; /* may be NULL */
    double score;   /* set here */
} Candidate;

/* Leaves at most limit in the array of Candidate. Each is the best of the rest, counting its
 * likeness to those before it against it. question may be NULL. */
void rank(GArray *candidates, const Vector *question, guint limit);
