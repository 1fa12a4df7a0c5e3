/* search.c - Finds a person's messages by their words, which may be parts of words or signs.
 *
 * The index only rules messages out. The rest are read, with those that it does not have yet, so a
 * result never depends on how far indexing has got.
 */
#include "common/api/page.h"
#include "common/search/words.h"
#include "common/text.h"
#include "services/chat/operations.h"
#include "services/chat/search/chat_index.h"

enum { SNIPPET_CHARS = 160, MAX_PARTS = 200 };

static const Shape search_query = {
    .fields = FIELDS({ "q", FIELD_LINE, .max = 200, .about = "Words that must all appear." },
                     PAGE_FIELDS),
};

static const Shape hit_shape = {
    .name = "SearchHit",
    .columns = "chat_id chat_title snippet",
    .fields = FIELDS(
        { "chat_id", FIELD_ID, .about = "The chat that holds it." },
        { "chat_title", FIELD_TEXT, .about = "That chat's title." },
        { "message_id", FIELD_ID, .about = "The message." },
        { "role", FIELD_TEXT, .choices = "user assistant tool", .about = "Who wrote it." },
        { "snippet", FIELD_TEXT, .about = "The text around the first word." }, CREATED_FIELD),
};

/* In all that follows, $1 is the cursor, $2 the number of rows, $3 the person, $4 the query and $5
 * its parts, as the index would split it. */
#define CURSOR_TIME "split_part($1, '_', 1)::timestamptz"
#define CURSOR_CHAT "split_part($1, '_', 2)::uuid"
#define CURSOR_VERSION "split_part($1, '_', 3)::bigint"

/* One row: the query's first word, and a LIKE pattern for each. */
#define QUERY_WORDS                                                                                        \
    "SELECT list[1] AS first, array(SELECT '%' || regexp_replace(word, '[%_\\\\]', '\\\\\\&', 'g') || '%'" \
    " FROM unnest(list) word) AS patterns"                                                                 \
    " FROM array_remove(regexp_split_to_array(lower($4), '\\s+'), '') list"

/* The longest parts, each with the person's words that hold it, or were cut, as a full-text query.
 * A part that is in too many words narrows nothing, and is left out. */
#define KNOWN_PARTS                                                                                           \
    "SELECT part, '(' || concat_ws('|', '…', string_agg(DISTINCT word, '|')) || ')' AS forms,"              \
    " coalesce(sum(uses), 0) AS uses"                                                                         \
    " FROM (SELECT DISTINCT part, length(part) FROM json_array_elements_text($5) part"                        \
    "  ORDER BY 2 DESC LIMIT 3) longest"                                                                      \
    " LEFT JOIN LATERAL (SELECT word, uses FROM vocabulary WHERE ARRAY[shelf] && ARRAY[shelf_of('chat', $3)]" \
    "  AND word LIKE '%' || part || '%' AND word <> shelf LIMIT 101) holders ON true"                         \
    " GROUP BY part HAVING count(*) <= 100"

/* A rare part is used alone. */
#define RAREST_PART "SELECT part FROM parts WHERE uses <= 100 ORDER BY uses, part LIMIT 1"

/* A title with one of these can make a match of a message that is no suspect. */
#define TITLE_PATTERNS                                                                             \
    "SELECT coalesce((SELECT array_agg(pattern) FROM rarest, unnest(patterns) pattern"             \
    " WHERE strpos(pattern, part) > 0), patterns) AS patterns FROM words"

/* The ids of the indexed messages that may match. There is no row if the parts narrow nothing. */
#define SIEVED_IDS                                                                                       \
    "SELECT array(SELECT message_id FROM passages WHERE words @@ sieve LIMIT 1001) AS ids"               \
    " FROM (SELECT (string_agg(forms, '&') || '&' || shelf_of('chat', $3))::tsquery AS sieve FROM parts" \
    "  WHERE part = coalesce((TABLE rarest), part) HAVING count(*) > 1 OR sum(uses) <= 1000) joined"

/* Their versions, by chat. There is no row if they are so many that reading soon fills a page. */
#define SUSPECTS                                                                                     \
    "SELECT (SELECT coalesce(jsonb_object_agg(chat_id, versions), '{}') FROM (SELECT chat_id,"       \
    "  array_agg(version)::text AS versions FROM messages WHERE id = ANY (ids) GROUP BY 1) grouped)" \
    " AS by_chat FROM sieved WHERE cardinality(ids) <= 1000"

/* The person's chats from the cursor on, newest first. Without OFFSET 0, conditions on the computed
 * columns would be pushed down, and each column worked out again for each mention. */
#define OWN_CHATS                                                                                                        \
    "SELECT id, title, version, updated_at, ((TABLE suspects) ->> id::text)::bigint[] AS suspected,"                     \
    " coalesce((SELECT version FROM indexed_chats WHERE chat_id = chats.id AND EXISTS (TABLE suspects)), 0) AS indexed," \
    " lower(title) LIKE ANY ((TABLE titles)::text[]) AS in_title"                                                        \
    " FROM chats WHERE owner_id = $3 AND NOT one_off"                                                                    \
    " AND (updated_at, id) <= (coalesce(" CURSOR_TIME ", 'infinity'), coalesce(" CURSOR_CHAT                             \
    ", $3))"                                                                                                             \
    " ORDER BY updated_at DESC, id DESC OFFSET 0"

/* The messages of `chat` that the index does not rule out. */
#define CANDIDATES                                                                                                  \
    "SELECT * FROM messages WHERE chat_id = chat.id AND version > indexed AND chat.version > indexed"               \
    " UNION ALL SELECT * FROM messages WHERE chat_id = chat.id AND version <= indexed AND version = ANY (suspected" \
    "  || array(SELECT version FROM messages WHERE in_title AND chat_id = chat.id AND turn = 1 AND role = 'user'))"

/* Those from the cursor on, newest first. A text is followed by its files' names and, for a chat's
 * first, by a title of its own. Without OFFSET 0, the match would be pushed below the sort, and
 * every text of a long chat matched though the newest few fill the page. */
#define CANDIDATE_TEXTS                                                                            \
    "SELECT id, role, turn, version, created_at, text ||"                                          \
    " CASE WHEN has_attachments THEN file_names_of(id) ELSE '' END ||"                             \
    " CASE WHEN turn = 1 AND role = 'user' AND strpos(text, rtrim(chat.title, '…')) = 0"         \
    "  THEN ' · ' || chat.title ELSE '' END AS text FROM (" CANDIDATES ") candidate"               \
    " WHERE version < CASE chat.id WHEN " CURSOR_CHAT " THEN " CURSOR_VERSION                      \
    " ELSE chat.version + 1 END"                                                                   \
    " ORDER BY version DESC OFFSET 0"

/* Those that match and that the chat shows, each with where its snippet starts. */
#define HITS                                                                                         \
    "SELECT *, greatest(strpos(lower(text), (SELECT first FROM words)) - 40, 1) AS start"            \
    " FROM (" CANDIDATE_TEXTS                                                                        \
    ") searched WHERE lower(text) LIKE ALL ((SELECT patterns FROM words)::text[])"                   \
    " AND turn <> ALL (array(SELECT turn FROM runs WHERE chat_id = chat.id AND (quiet OR retried)))" \
    " ORDER BY version DESC LIMIT $2"

/* Chats are read one at a time, so the search stops as soon as the page is full. `sieved` is
 * materialized so that the index is asked once, though `ids` is used twice. */
static const char search_sql[] =
    "WITH words AS (" QUERY_WORDS "), parts AS (" KNOWN_PARTS "), rarest AS (" RAREST_PART "),"
    " titles AS (" TITLE_PATTERNS "), sieved AS MATERIALIZED (" SIEVED_IDS "),"
    " suspects AS (" SUSPECTS ")"
    " SELECT chat.id AS chat_id, chat.title AS chat_title, hit.id AS message_id, role, created_at,"
    "  CASE WHEN start > 1 THEN '…' ELSE '' END || substr(text, start, 400) AS snippet,"
    "  to_char(updated_at, 'YYYYMMDD\"T\"HH24MISS.US_') || chat.id || '_' || hit.version AS _cursor"
    " FROM (" OWN_CHATS ") chat, LATERAL (" HITS ") hit"
    " WHERE chat.version > indexed OR suspected IS NOT NULL OR in_title"
    " ORDER BY updated_at DESC, chat.id DESC, hit.version DESC LIMIT $2";

static json_t *search(Request *request, GError **error)
{
    const char *words = request_text(request, "q");
    g_autofree char *parts = words_as_json(words, MAX_PARTS);
    json_t *page =
        page_fetch_records(request, search_sql,
                           DB_ARGS(PAGE_VALUES(request), request->user.text, words, parts), error);
    chat_index_refresh(request->user.text);

    const json_t *hits = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(hits); i++) {
        json_t *snippet = json_object_get(json_array_get(hits, i), "snippet");
        g_autofree char *line = text_summary(json_string_value(snippet), SNIPPET_CHARS);
        json_string_set(snippet, line);
    }
    return page;
}

const Operation search_operations[] = {
    { "GET", "/api/search", "messages search", ACCESS_VIEWER, search,
      "Find your messages that hold some words", .query = &search_query, .output = &hit_shape,
      .list = true, .tool = true, .guarded = true },
    { 0 },
};
