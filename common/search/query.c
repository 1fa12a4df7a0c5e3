#include "common/search/query.h"

#include "common/db/rows.h"
#include "common/search/nearest.h"
#include "common/search/rank.h"
#include "common/search/terms.h"

enum { SPARE_BY_WORDS = 30, SPARE_BY_MEANING = 100 };

/* The shelves that the person may read, and that have something on them. */
static const char shelves_sql[] =
    "WITH audiences (scope, id) AS (SELECT 'private'::record_scope, $1::uuid WHERE NOT $2"
    "  UNION ALL SELECT 'team', NULL UNION ALL SELECT 'project', $3 WHERE NOT $4"
    "  UNION ALL SELECT 'project', id FROM projects p WHERE $4 AND may(p, $1, 'view'))"
    " SELECT shelf, n_passages,"
    "  (SELECT number FROM embeddings WHERE shelf = s.shelf ORDER BY 1 DESC LIMIT 1) AS last_embedded"
    " FROM audiences a, unnest(string_to_array($6, ' ')) kind,"
    "  LATERAL (SELECT shelf_of(kind, a.id) COLLATE \"C\" AS shelf) s,"
    "  LATERAL (SELECT sum(uses) AS n_passages FROM vocabulary WHERE shelf = s.shelf"
    "   AND stem = coalesce(stem_of(s.shelf), s.shelf) HAVING sum(uses) > 0) v"
    " WHERE a.scope = coalesce($5, a.scope) AND (a.id IS NOT NULL OR a.scope = 'team')"
    " AND (kind = 'manual' OR may_read(a.scope, a.id, a.id, $1))";

/* ts_rank() grows ever less as a word is repeated, as BM25 does, and is an average over the forms.
 * A passage that fades loses up to a fifth, and half of that in 30 days. */
#define LEXICAL                                                                                      \
    "(SELECT sum(t.weight * least(ts_rank(words, forms) * n_forms, 0.2)) FROM json_to_recordset($3)" \
    " AS t (forms tsquery, n_forms real, weight float8) WHERE words @@ forms)"                       \
    " / ln(20 + length(words)::float8)"
#define BOOST                                                                                      \
    "weight * coalesce(0.8 + 0.2 * exp(greatest(date_part('epoch', fades_from - now())"            \
    " / 3739465, -50)), 1)"
#define FADING_BOOST "CASE WHEN fades_from IS NULL THEN weight ELSE " BOOST " END"

static const char candidates_sql[] =
    "SELECT split_part(p.shelf, '/', 1) AS kind, p.shelf, subject_id::text, position::text, title, text,"
    " (" LEXICAL ")::text AS lexical, (" FADING_BOOST ")::text AS boost,"
    " (SELECT vector FROM embeddings WHERE passage_id = p.id AND model_id = $6) AS vector"
    " FROM passages p WHERE shelf = ANY ($1) AND id = ANY ($5::bigint[] || array("
    "  SELECT id FROM passages WHERE words @@ $2::tsquery"
    "  ORDER BY " LEXICAL " * " FADING_BOOST " DESC, id DESC LIMIT $4)) ORDER BY id DESC";

static void hit_free(void *data)
{
    SearchHit *hit = data;
    g_free(hit->subject_id);
    g_free(hit->title);
    g_free(hit->text);
    g_free(hit);
}

static SearchHit *hit_new(const PGresult *rows, const Candidate *candidate)
{
    const int row = candidate->row;
    SearchHit *hit = g_new(SearchHit, 1);
    *hit = (SearchHit){
        .kind = SEARCH_MEMORY,
        .subject_id = g_strdup(row_text(rows, row, "subject_id")),
        .position = row_int(rows, row, "position"),
        .title = g_strdup(row_text(rows, row, "title")),
        .text = g_strdup(candidate->text),
        .score = candidate->score,
    };
    while (!g_str_equal(search_kind_name(hit->kind), row_text(rows, row, "kind")))
        hit->kind <<= 1;
    return hit;
}

static void candidate_clear(void *candidate)
{
    g_bytes_unref(((Candidate *)candidate)->vector);
}

static GPtrArray *choose(const PGresult *rows, const SearchQuery *query, guint limit)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int row = 0; row < PQntuples(rows); row++) {
        /* Of exact copies, as from a file that was uploaded twice, the newest will do. */
        if (!g_hash_table_add(seen, g_strjoin("\n", row_text(rows, row, "shelf"),
                                              row_text(rows, row, "title"),
                                              row_text(rows, row, "text"), NULL)))
            continue;
        const Candidate candidate = {
            .row = row,
            .text = row_text(rows, row, "text"),
            .lexical = row_number(rows, row, "lexical", 0),
            .boost = row_number(rows, row, "boost", 1),
            .vector = row_text(rows, row, "vector") ? row_bytes(rows, row, "vector") : NULL,
        };
        g_array_append_val(candidates, candidate);
    }
    rank(candidates, query->vector, limit);

    GPtrArray *hits = g_ptr_array_new_with_free_func(hit_free);
    for (guint i = 0; i < candidates->len; i++)
        g_ptr_array_add(hits, hit_new(rows, &g_array_index(candidates, Candidate, i)));
    return hits;
}

static PGresult *find_shelves(Db *db, const SearchQuery *query, GError **error)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (SearchKind kind = SEARCH_MEMORY; kind <= SEARCH_LAST_KIND; kind <<= 1)
        if (query->kinds & kind)
            g_string_append_printf(kinds, "%s%s", kinds->len ? " " : "", search_kind_name(kind));
    return db_query(db, shelves_sql,
                    DB_ARGS(query->person, DB_BOOL(query->shared), query->project_id,
                            DB_BOOL(query->every_project), query->scope, kinds->str),
                    error);
}

/* Their names need no quoting, in an array or in a tsquery. */
static char *join_names(const PGresult *shelves, const char *open, const char *between,
                        const char *close)
{
    GString *names = g_string_new(open);
    for (int row = 0; row < PQntuples(shelves); row++)
        g_string_append_printf(names, "%s%s", row ? between : "", row_text(shelves, row, "shelf"));
    return g_string_free(g_string_append(names, close), false);
}

static GPtrArray *search_shelves(Db *db, const PGresult *shelves, const SearchQuery *query,
                                 GError **error)
{
    const guint limit = CLAMP(query->limit, 1, SEARCH_MAX_HITS);
    g_autofree char *names = join_names(shelves, "{", ",", "}");
    int64_t n_passages = 0;
    for (int row = 0; row < PQntuples(shelves); row++)
        n_passages += row_int(shelves, row, "n_passages");

    g_auto(Terms) terms = { 0 };
    if (!terms_find(db, names, n_passages, query->words, &terms, error))
        return NULL;
    if (!terms.sieve && !query->vector)
        return g_ptr_array_new();

    g_autofree char *nearest = query->vector
                                   ? nearest_find(db, shelves, query->model_id, query->vector,
                                                  limit + SPARE_BY_MEANING, error)
                                   : g_strdup("{}");
    if (!nearest)
        return NULL;
    g_autofree char *on_shelves = join_names(shelves, "(", "|", ")");
    g_autofree char *sieve =
        terms.sieve ? g_strdup_printf("(%s)&%s", terms.sieve, on_shelves) : NULL;
    g_autoptr(PGresult) rows =
        db_query(db, candidates_sql,
                 (DbArgs){ DB_VALUES(names, sieve, terms.weights, DB_INT(limit + SPARE_BY_WORDS),
                                     nearest, query->vector ? query->model_id : NULL),
                           .raw_results = true },
                 error);
    return rows ? choose(rows, query, limit) : NULL;
}

GPtrArray *search_find(Db *db, const SearchQuery *query, GError **error)
{
    g_autoptr(PGresult) shelves = find_shelves(db, query, error);
    if (!shelves)
        return NULL;
    return PQntuples(shelves) ? search_shelves(db, shelves, query, error) : g_ptr_array_new();
}
