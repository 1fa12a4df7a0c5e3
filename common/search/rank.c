#include "common/search/rank.h"

#include "common/search/words.h"

#include <math.h>

enum { SPARE_FOR_DIVERSITY = 15 };

static const double meaning_share = 0.5;
static const double least_cosine = 0.25; /* for a passage that has none of the words */
static const double likeness_cost = 0.3;

/* The two measures have different scales, so each is stretched over what these candidates span. */
static void fuse(GArray *candidates, const Vector *question)
{
    Candidate *all = (Candidate *)candidates->data;
    g_autofree double *cosines = g_new0(double, candidates->len);
    double most_lexical = DBL_MIN;
    double highest = least_cosine * 2;
    double lowest = least_cosine;
    for (guint i = 0; i < candidates->len; i++) {
        cosines[i] = question && all[i].vector ? vector_cosine(question, all[i].vector) : NAN;
        most_lexical = MAX(most_lexical, all[i].lexical);
        highest = fmax(highest, cosines[i]);
        lowest = fmin(lowest, cosines[i]);
    }
    for (guint i = 0; i < candidates->len; i++) {
        const double words = all[i].lexical / most_lexical;
        const double meaning =
            isnan(cosines[i]) ? words : (cosines[i] - lowest) / (highest - lowest);
        if (words > 0 || cosines[i] >= least_cosine)
            all[i].score = all[i].boost * (meaning_share * meaning + (1 - meaning_share) * words);
    }
}

static int best_first(const void *a, const void *b)
{
    const double difference = ((const Candidate *)b)->score - ((const Candidate *)a)->score;
    return (difference > 0) - (difference < 0);
}

typedef struct {
    Candidate candidate;
    GHashTable *words;
    double likeness; /* to the most alike of those chosen */
} Rival;

static GHashTable *word_set(const char *text)
{
    GHashTable *set = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) words = words_split(text, SIZE_MAX);
    for (guint i = 0; i < words->len; i++)
        g_hash_table_add(set, GUINT_TO_POINTER(g_str_hash(words->pdata[i])));
    return set;
}

/* The share of their words that both have, squared, so that only near copies pay much. */
static double likeness(GHashTable *a, GHashTable *b)
{
    double n_common = 0;
    GHashTableIter words;
    g_hash_table_iter_init(&words, a);
    for (void *word = NULL; g_hash_table_iter_next(&words, &word, NULL);)
        n_common += g_hash_table_contains(b, word);
    return n_common ? pow(n_common / (g_hash_table_size(a) + g_hash_table_size(b) - n_common), 2)
                    : 0;
}

static double worth(const Rival *rival)
{
    return rival->candidate.score * (1 - likeness_cost * rival->likeness);
}

/* Maximal marginal relevance. */
static void diversify(GArray *candidates, guint limit)
{
    const guint n_rivals = candidates->len;
    g_autofree Rival *rivals = g_new0(Rival, n_rivals);
    for (guint i = 0; i < n_rivals; i++) {
        rivals[i].candidate = g_array_index(candidates, Candidate, i);
        rivals[i].words = word_set(rivals[i].candidate.text);
    }
    for (guint place = 0; place < MIN(limit, n_rivals); place++) {
        guint best = place;
        for (guint i = place + 1; i < n_rivals; i++)
            best = worth(&rivals[i]) > worth(&rivals[best]) ? i : best;
        const Rival chosen = rivals[best];
        memmove(&rivals[place + 1], &rivals[place], (best - place) * sizeof *rivals);
        rivals[place] = chosen;
        for (guint i = place + 1; i < n_rivals; i++)
            rivals[i].likeness = fmax(rivals[i].likeness, likeness(chosen.words, rivals[i].words));
    }
    for (guint i = 0; i < n_rivals; i++) {
        g_array_index(candidates, Candidate, i) = rivals[i].candidate;
        g_hash_table_unref(rivals[i].words);
    }
}

void rank(GArray *candidates, const Vector *question, guint limit)
{
    fuse(candidates, question);
    g_array_sort(candidates, best_first);
    guint n_kept = MIN(candidates->len, limit + SPARE_FOR_DIVERSITY);
    while (n_kept > 0 && g_array_index(candidates, Candidate, n_kept - 1).score <= 0)
        n_kept--;
    g_array_set_size(candidates, n_kept);
    diversify(candidates, limit);
    g_array_set_size(candidates, MIN(n_kept, limit));
}
