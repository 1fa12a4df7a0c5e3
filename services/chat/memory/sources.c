/* sources.c - Shows people what was recalled for a chat's replies. */
#include "common/api/page.h"
#include "services/chat/operations.h"

static const Shape source_shape = {
    .name = "Source",
    .columns = "turn kind title text",
    .fields = FIELDS(
        { "run_id", FIELD_ID, .about = "The run that was shown it." },
        { "turn", FIELD_INTEGER, .about = "That run's turn." },
        { "kind", FIELD_TEXT, .choices = "memory document page", .about = "What it is from." },
        { "subject_id", FIELD_ID, .about = "That memory, document or wiki page." },
        { "position", FIELD_INTEGER, .about = "How many of its characters come before this." },
        { "title", FIELD_TEXT, .about = "Its title; a memory has none." },
        { "text", FIELD_TEXT, .about = "The start of the passage." }),
};

static const char sources_sql[] =
    "SELECT e.run_id, e.turn, split_part(p.shelf, '/', 1) AS kind, p.subject_id, p.position, p.title,"
    " CASE WHEN length(p.text) > 300 THEN left(p.text, 299) || '…' ELSE p.text END AS text,"
    " concat_ws('_', e.turn, e.passage_id) AS _cursor"
    " FROM (SELECT DISTINCT turn, passage_id, run_id FROM recalls WHERE chat_id = $4"
    "  AND ($5::uuid IS NULL OR run_id = $5) AND turn BETWEEN $6 AND $7 AND (turn, passage_id) >"
    "  (coalesce(split_part($1, '_', 1)::bigint, 0), coalesce(split_part($1, '_', 2)::bigint, 0))) e"
    " JOIN passages p ON p.id = e.passage_id JOIN chats c ON c.id = $4"
    " WHERE may_recall(p.shelf, c, $3) ORDER BY e.turn, e.passage_id LIMIT $2";

static json_t *list_sources(Request *request, GError **error)
{
    g_autoptr(PGresult) chat =
        db_query_one(request->db, "SELECT FROM chats c WHERE id = $2 AND may(c, $1, 'view')",
                     DB_ARGS(request->user.text, request->id.text), "chat", error);
    return chat ? page_fetch(request, sources_sql,
                             DB_ARGS(PAGE_VALUES(request), request->user.text, request->id.text,
                                     request_text(request, "run_id"),
                                     DB_INT(json_get_int(request->input, "from_turn")),
                                     DB_INT(json_get_int(request->input, "to_turn") ?: G_MAXINT64)),
                             error)
                : NULL;
}

const Operation source_operations[] = {
    { "GET", "/api/chats/{id}/sources", "chats sources", ACCESS_VIEWER, list_sources,
      "List the memories and passages that were recalled in a chat",
      .query = SHAPE(
          { "run_id", FIELD_ID, .optional = true, .about = "Only for this run." },
          { "from_turn", FIELD_INTEGER, .optional = true, .about = "Only from this turn on." },
          { "to_turn", FIELD_INTEGER, .optional = true, .min = 1,
            .about = "Only up to and including this turn." },
          PAGE_FIELDS),
      .output = &source_shape, .list = true },
    { 0 },
};
