#include "common/search/index.h"

#include "common/json.h"
#include "common/redis/bus.h"
#include "common/search/passage.h"
#include "common/search/words.h"
#include "common/text.h"

enum { PASSAGES_PER_STATEMENT = 500, MAX_TITLE_CHARS = 200 };

const char *search_kind_name(SearchKind kind)
{
    static const char *const names[] = { "memory", "document", "page", "manual" };
    return names[g_bit_nth_lsf(kind, -1)];
}

static const char *audience_of(const SearchEntry *entry)
{
    if (g_str_equal(entry->scope, "team"))
        return NULL;
    const char *audience =
        g_str_equal(entry->scope, "project") ? entry->project_id : entry->owner_id;
    g_assert(audience);
    return audience;
}

static void add_passage(json_t *passages, const char *title, const char *text, int64_t position)
{
    g_autoptr(GString) words = g_string_new(NULL);
    words_append(words, title, "C");
    words_append(words, text, "");
    if (words->len && (position == 0 || !text_is_blank(text)))
        json_array_append_new(passages,
                              json_pack("{s:I, s:s, s:s}", "position", (json_int_t)position, "text",
                                        text, "words", words->str));
}

static void announce(const PGresult *queued)
{
    if (PQntuples(queued) > 0)
        bus_publish(NEWS_PASSAGES, "", "", NULL);
}

/* Replaces the passages that start from `from` and before `to`. */
static void replace(Db *db, const SearchEntry *entry, const json_t *passages, int64_t from,
                    int64_t to)
{
    g_autofree char *list = json_format(passages);
    const char *kind = search_kind_name(entry->kind);
    char weight[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(weight, sizeof weight, entry->weight > 0 ? entry->weight : 1);
    db_defer(db,
             "DELETE FROM passages WHERE subject_id = $1 AND position >= $6 AND position < $7"
             " AND (shelf <> shelf_of($2, $3) OR title <> $4 OR (position, text) NOT IN"
             "  (SELECT * FROM json_to_recordset($5) AS (position integer, text text)))",
             DB_ARGS(entry->subject_id, kind, audience_of(entry), entry->title, list, DB_INT(from),
                     DB_INT(to)),
             NULL);
    db_defer(
        db,
        "WITH put AS (INSERT INTO passages"
        "  (subject_id, position, shelf, owner_id, weight, fades_from, words, title, text)"
        "  SELECT $1, position, shelf, $6, $7, CASE WHEN $8 THEN now() END,"
        "   words || array_to_tsvector(ARRAY[shelf]), $4, text FROM shelf_of($2, $3) shelf,"
        "   json_to_recordset($5) AS (position integer, text text, words tsvector)"
        "  ON CONFLICT (subject_id, position) DO UPDATE SET"
        "   weight = excluded.weight, fades_from = excluded.fades_from RETURNING id, owner_id)"
        " INSERT INTO embedding_backlog SELECT put.id, coalesce(owner_id, chosen_by)"
        " FROM put, embedding_model e"
        " WHERE (SELECT model_id FROM embeddings WHERE passage_id = put.id) IS DISTINCT FROM e.id"
        " ON CONFLICT DO NOTHING RETURNING true",
        DB_ARGS(entry->subject_id, kind, audience_of(entry), entry->title, list, entry->owner_id,
                weight, DB_BOOL(entry->fades)),
        announce);
}

void search_put(Db *db, const SearchEntry *entry)
{
    g_autofree char *title = text_summary(entry->title ?: "", MAX_TITLE_CHARS);
    SearchEntry titled = *entry;
    titled.title = title;

    const char *rest = entry->text;
    int64_t position = 0;
    do {
        const int64_t from = position;
        json_auto_t *passages = json_array();
        do {
            const size_t length = passage_length(rest);
            g_autofree char *text = g_strndup(rest, length);
            add_passage(passages, title, text, position);
            position += g_utf8_strlen(text, -1);
            rest += length;
        } while (*rest && json_array_size(passages) < PASSAGES_PER_STATEMENT);
        replace(db, &titled, passages, from, *rest ? position : INT32_MAX);
    } while (*rest);
}
