#include "services/chat/memory/recall.h"

#include "common/memory/memory.h"
#include "services/chat/search/ask.h"
#include "services/chat/search/citation.h"

enum { TURN_HITS = 6, CALL_HITS = 20 };

/* Nobody asked for an automatic recall, so it does without what is far behind the best. */
static const double least_share_of_best = 0.4;

/* Hits as citation_describe() gives them. */
static json_t *find(const Recall *recall, SearchQuery query, double least_share, GError **error)
{
    query.person = recall->run->owner.text;
    query.shared = recall->without_private;
    query.project_id = recall->project_id;
    g_autoptr(GPtrArray) hits = search_ask(recall->db, &query, recall->run, recall->cancel, error);
    if (!hits)
        return NULL;

    json_auto_t *found = json_array();
    for (guint i = 0; i < hits->len; i++) {
        const SearchHit *hit = hits->pdata[i];
        if (hit->score >= least_share * ((const SearchHit *)hits->pdata[0])->score &&
            json_array_append_new(found, citation_describe(recall->db, hit, error)) < 0)
            return NULL;
    }
    return json_incref(found);
}

/* Pinned memories and hits each have their own room, so that neither crowds out the other. What
 * does not fit has its turn with a later message. The lease keeps a worker that was given up for
 * dead from adding to a prompt that its successor has sent. */
static const char store_sql[] =
    "WITH wanted AS ("
    "  SELECT p.id, 0 AS tier, row_number() OVER (ORDER BY m.scope, m.id, p.position) AS place,"
    "   NULL AS citation FROM memories m JOIN passages p ON p.subject_id = m.id"
    "  WHERE $3 = '' AND m.pinned AND m.space IN ($4, $5, " TEAM_SPACE ")"
    "  UNION ALL SELECT p.id, 1, place, hit->>'citation'"
    "  FROM json_array_elements($6) WITH ORDINALITY hits (hit, place) JOIN passages p"
    "   ON (p.subject_id, p.position) = ((hit->>'subject_id')::uuid, (hit->>'position')::integer)),"
    " fresh AS (SELECT w.*, r.chat_id, r.turn, coalesce(citation, 'Memory of ' || (SELECT"
    "   to_char(created_at, 'YYYY-MM-DD') FROM memories WHERE id = p.subject_id), p.title) AS label,"
    "  sum(octet_length(p.text)) OVER (PARTITION BY tier ORDER BY place) AS bytes"
    "  FROM (SELECT DISTINCT ON (id) * FROM wanted ORDER BY id, tier) w"
    "  JOIN LATERAL (SELECT * FROM passages WHERE id = w.id FOR KEY SHARE) p ON true,"
    "   runs r JOIN chats c ON c.id = r.chat_id"
    "  WHERE r.id = $1 AND r.lease = $2 AND may_recall(p.shelf, c, r.owner_id)"
    "  AND NOT EXISTS (SELECT FROM recalls e JOIN runs earlier ON earlier.id = e.run_id"
    "   WHERE $3 = '' AND e.chat_id = c.id AND e.turn >= $8 AND e.passage_id = w.id AND earlier.in_history))"
    " INSERT INTO recalls SELECT chat_id, turn, $1, $3, row_number() OVER (ORDER BY tier, place), id, label"
    " FROM fresh WHERE bytes <= $7 ON CONFLICT DO NOTHING RETURNING place";

/* Returns how many it stored, or -1. */
static int store(const Recall *recall, const char *call_id, const json_t *hits, int64_t since_turn,
                 GError **error)
{
    const Run *run = recall->run;
    g_autofree char *list = json_format(hits);
    g_autoptr(PGresult) stored =
        db_query(recall->db, store_sql,
                 DB_ARGS(run->id.text, run->lease.text, call_id,
                         recall->without_private ? NULL : run->owner.text, recall->project_id, list,
                         DB_INT((int64_t)recall->max_bytes), DB_INT(since_turn)),
                 error);
    return stored ? PQntuples(stored) : -1;
}

bool recall_for_turn(const Recall *recall, int64_t since_turn, GError **error)
{
    const Run *run = recall->run;
    g_autoptr(PGresult) turn =
        db_query(recall->db,
                 "SELECT left(string_agg(left(" SQL_MODEL_TEXT
                 ", 4000), ' ' ORDER BY version), 4000) AS words,"
                 " EXISTS (SELECT FROM recalls WHERE chat_id = $1 AND turn = $2) AS is_done"
                 " FROM messages m WHERE chat_id = $1 AND turn = $2 AND role = 'user'",
                 DB_ARGS(run->chat.text, DB_INT(run->turn)), error);
    if (!turn || row_bool(turn, 0, "is_done"))
        return turn != NULL;

    const SearchQuery query = {
        .kinds = SEARCH_MEMORY | SEARCH_DOCUMENT | SEARCH_PAGE,
        .words = row_text(turn, 0, "words") ?: "",
        .limit = TURN_HITS,
    };
    json_auto_t *hits = find(recall, query, least_share_of_best, error);
    return hits && store(recall, "", hits, since_turn, error) >= 0;
}

bool recall_show(const Recall *recall, const char *call_id, const json_t *hits, int *n_shown,
                 GError **error)
{
    const Run *run = recall->run;
    if (!db_exec(recall->db,
                 "DELETE FROM recalls e USING runs r WHERE r.id = $1 AND r.lease = $2"
                 " AND (e.chat_id, e.turn, e.call_id) = (r.chat_id, r.turn, $3)",
                 DB_ARGS(run->id.text, run->lease.text, call_id), error))
        return false;
    *n_shown = store(recall, call_id, hits, 0, error);
    return *n_shown >= 0;
}

bool recall_for_call(const Recall *recall, const char *call_id, unsigned kinds, const char *words,
                     int *n_found, GError **error)
{
    const SearchQuery query = { .kinds = kinds, .words = words, .limit = CALL_HITS };
    json_auto_t *hits = find(recall, query, 0, error);
    return hits && recall_show(recall, call_id, hits, n_found, error);
}
