#include "common/search/terms.h"

#include "common/db/rows.h"
#include "common/search/words.h"

#include <math.h>

enum {
    MAX_WORDS = 200, /* that are read of a question */
    MAX_TERMS = 16,  /* the rarest of them */
    MAX_FORMS = 8,
    MAX_RANKED = 1500,      /* about how many passages the sieve lets through */
    MAX_SIEVED_USES = 8000, /* and how many of the index's entries it reads for that */
    MAX_SIEVED_TERMS = 8,
};

static const double near_weight = 0.6;

typedef struct {
    char *stem;
    GString *forms;
    int n_forms;
    double uses;
    bool near; /* its forms only resemble what was typed */
} Term;

/* Each stem's forms, the most used first. For a stem that has none, trigrams suggest what may have
 * been meant; that is slower, so it is done for the first few. With OR in place of the second
 * UNION, a plan made for a small vocabulary would compare every word. */
static const char forms_sql[] =
    "WITH asked AS (SELECT stem_of(word) COLLATE \"C\" AS stem, min(word) AS typed, min(place) AS place"
    "  FROM json_array_elements_text($2) WITH ORDINALITY t (word, place)"
    "  WHERE stem_of(word) IS NOT NULL GROUP BY 1),"
    " known AS (SELECT stem, v.* FROM asked a, LATERAL (SELECT word, uses FROM vocabulary"
    "  WHERE shelf = ANY ($1) AND stem = a.stem OFFSET 0) v),"
    " unknown AS (SELECT * FROM asked WHERE stem NOT IN (SELECT stem FROM known)"
    "  AND length(typed) >= 3 ORDER BY place LIMIT 4)"
    " SELECT stem, typed, word, sum(uses) AS uses FROM ("
    "  SELECT stem, NULL AS typed, word, uses FROM known UNION ALL"
    "  SELECT stem, typed, word, uses FROM unknown, LATERAL ("
    "   (SELECT ctid, * FROM vocabulary WHERE ARRAY[shelf] && $1 AND resembles(word, typed) LIMIT 200)"
    "   UNION (SELECT ctid, * FROM vocabulary WHERE ARRAY[shelf] && $1"
    "    AND word LIKE '%' || typed || '%' LIMIT 200)) v (place, shelf, root) WHERE word <> shelf) forms"
    " GROUP BY 1, 2, 3 HAVING sum(uses) > 0 ORDER BY 1, 4 DESC, 3";

static void term_clear(void *data)
{
    Term *term = data;
    g_free(term->stem);
    g_string_free(term->forms, true);
}

static void add_form(GArray *terms, const PGresult *rows, int row)
{
    const char *stem = row_text(rows, row, "stem");
    const char *typed = row_text(rows, row, "typed");
    const char *word = row_text(rows, row, "word");
    if (typed && !words_are_near(typed, word))
        return;
    if (!terms->len || !g_str_equal(g_array_index(terms, Term, terms->len - 1).stem, stem))
        g_array_append_vals(
            terms, &(Term){ .stem = g_strdup(stem), .forms = g_string_new(NULL), .near = typed },
            1);

    Term *term = &g_array_index(terms, Term, terms->len - 1);
    if (term->n_forms == MAX_FORMS)
        return;
    g_string_append_printf(term->forms, "%s%s", term->n_forms++ ? "|" : "", word);
    term->uses += (double)row_int(rows, row, "uses");
}

static int rarest_first(const void *a, const void *b)
{
    const double difference = ((const Term *)a)->uses - ((const Term *)b)->uses;
    return (difference > 0) - (difference < 0);
}

/* The weight is BM25's. */
static char *write_weights(const GArray *terms, double n_passages)
{
    json_auto_t *list = json_array();
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        const double uses = MIN(term->uses, n_passages);
        const double rarity = log(1 + (n_passages - uses + 0.5) / (uses + 0.5));
        json_array_append_new(list, json_pack("{s:s, s:i, s:f}", "forms", term->forms->str,
                                              "n_forms", term->n_forms, "weight",
                                              rarity * (term->near ? near_weight : 1)));
    }
    return json_format(list);
}

typedef struct {
    const Term *terms;
    guint n_terms;
    double n_passages;
    double most_each; /* words that more passages hold together need the company of another */
    GString *out;
} Sieve;

/* Appends alternatives from the terms from `first` on, each to go with words that `held` passages
 * hold. Returns how many passages that lets through, were words independent. */
static double write_choices(const Sieve *sieve, guint first, double held)
{
    const size_t start = sieve->out->len;
    double total = 0;
    for (guint i = first; i < sieve->n_terms; i++) {
        const size_t before = sieve->out->len;
        const Term *term = &sieve->terms[i];
        double passing = held * MIN(term->uses / sieve->n_passages, 1);
        g_string_append_printf(sieve->out, "%s(%s)", before > start ? "|" : "", term->forms->str);
        if (passing > sieve->most_each) {
            g_string_append(sieve->out, "&(");
            passing = write_choices(sieve, i + 1, passing);
            g_string_append_c(sieve->out, ')');
        }
        if (passing == 0)
            g_string_truncate(sieve->out, before);
        total += passing;
    }
    return total;
}

static guint count_sieved(const GArray *terms)
{
    guint n_sieved = 0;
    for (double uses = 0; n_sieved < MIN(terms->len, MAX_SIEVED_TERMS); n_sieved++) {
        uses += g_array_index(terms, Term, n_sieved).uses;
        if (uses > MAX_SIEVED_USES && n_sieved >= 2)
            break;
    }
    return n_sieved;
}

/* Takes the loosest sieve that lets few enough through, or else the tightest that lets any. */
static char *write_sieve(const GArray *terms, double n_passages)
{
    g_autoptr(GString) out = g_string_new(NULL);
    Sieve sieve = { (const Term *)terms->data, terms->len, n_passages, n_passages, out };
    double passing = write_choices(&sieve, 0, n_passages);
    char *chosen = g_strdup(out->str);

    sieve.n_terms = count_sieved(terms);
    while (passing > MAX_RANKED) {
        g_string_truncate(out, 0);
        passing = write_choices(&sieve, 0, n_passages);
        sieve.most_each /= 2;
        if (passing > 0) {
            g_free(chosen);
            chosen = g_strdup(out->str);
        }
    }
    return chosen;
}

bool terms_find(Db *db, const char *shelves, int64_t n_passages, const char *question, Terms *terms,
                GError **error)
{
    g_autofree char *asked = words_as_json(question, MAX_WORDS);
    g_autoptr(PGresult) rows = db_query(db, forms_sql, DB_ARGS(shelves, asked), error);
    if (!rows)
        return false;

    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Term));
    g_array_set_clear_func(found, term_clear);
    for (int row = 0; row < PQntuples(rows); row++)
        add_form(found, rows, row);
    g_array_sort(found, rarest_first);
    g_array_set_size(found, MIN(found->len, MAX_TERMS));

    terms->weights = write_weights(found, (double)n_passages);
    terms->sieve = found->len ? write_sieve(found, (double)n_passages) : NULL;
    return true;
}

void terms_clear(Terms *terms)
{
    g_free(terms->sieve);
    g_free(terms->weights);
}
