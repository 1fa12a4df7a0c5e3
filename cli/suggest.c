#include "cli/suggest.h"

#include <stdbool.h>

enum { MAX_LENGTH = 64, MAX_EDITS = 2, MIN_PREFIX = 3 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Counts insertions, deletions, changes and swaps of neighbours, over MAX_LENGTH bytes at most. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t n_a = strnlen(a, MAX_LENGTH);
    size_t n_b = strnlen(b, MAX_LENGTH);
    size_t edits[MAX_LENGTH + 1][MAX_LENGTH + 1];

    for (size_t i = 0; i <= MAX_LENGTH; i++)
        edits[i][0] = edits[0][i] = i;
    for (size_t i = 1; i <= n_a; i++) {
        for (size_t j = 1; j <= n_b; j++) {
            size_t best = smaller(smaller(edits[i - 1][j], edits[i][j - 1]) + 1,
                                  edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[n_a][n_b];
}

/* A word left unfinished is as close as the worst typo. */
static size_t distance(const char *typed, const char *candidate)
{
    size_t edits = edit_distance(typed, candidate);
    bool unfinished = strlen(typed) >= MIN_PREFIX && g_str_has_prefix(candidate, typed);
    return unfinished ? smaller(edits, MAX_EDITS) : edits;
}

char *suggest(const char *typed, const GPtrArray *candidates)
{
    const char *closest = NULL;
    size_t limit = smaller(MAX_EDITS + 1, strlen(typed));

    for (guint i = 0; i < candidates->len; i++) {
        size_t edits = distance(typed, candidates->pdata[i]);
        if (edits < limit) {
            closest = candidates->pdata[i];
            limit = edits;
        }
    }
    return closest ? g_strdup_printf(" Did you mean `%s`?", closest) : g_strdup("");
}
