/* proposals.c - A person reviews what agents and reflection propose for their memory. */
#include "common/api/page.h"
#include "common/memory/proposal.h"
#include "services/storage/memory/records.h"
#include "services/storage/operations.h"

#define SELECT_PROPOSALS                                                                           \
    "SELECT m.id, CASE WHEN m.text IS NULL THEN 'remove' WHEN m.replaces = '{}' THEN 'add'"        \
    "  ELSE 'merge' END AS kind, m.text, coalesce(old.records, '[]') AS replaces,"                 \
    " concat_ws(' → ', old.texts, m.text) AS summary, m.reason, " SOURCE_COLUMNS ","               \
    " m.created_at, m.id AS _cursor FROM proposals m CROSS JOIN LATERAL ("                         \
    "  SELECT json_agg(o) AS records, string_agg(text, ' + ') AS texts"                            \
    "  FROM (SELECT id, text FROM memories WHERE id = ANY (m.replaces) ORDER BY id) o) old"        \
    " LEFT JOIN chats c ON c.id = m.chat_id AND may(c, m.owner_id, 'view') WHERE NOT m.rejected"

static const Shape proposal_shape = {
    .name = "Proposal",
    .columns = "id kind summary",
    .fields = FIELDS(
        ID_FIELD,
        { "kind", FIELD_TEXT, .choices = "add merge remove", .about = "What it would do." },
        { "text", FIELD_TEXT, .nullable = true, .about = "The memory that it would add." },
        { "replaces", FIELD_RECORD, .list = true, .about = "The memories that it would forget.",
          .shape = SHAPE(ID_FIELD, { "text", FIELD_TEXT, .about = "What it says." }) },
        { "summary", FIELD_TEXT, .about = "Those two in brief: old → new." },
        { "reason", FIELD_TEXT, .nullable = true, .about = "Why it is proposed." }, SOURCE_FIELDS,
        CREATED_FIELD),
};

static json_t *list_proposals(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_PROPOSALS " AND m.owner_id = $3 AND m.id > " SQL_AFTER_CURSOR
                                       " ORDER BY m.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_proposal(Request *request, GError **error)
{
    return db_query_record(request->db, SELECT_PROPOSALS " AND m.owner_id = $1 AND m.id = $2",
                           DB_ARGS(request->user.text, request->id.text), "proposal", error);
}

static json_t *accept_proposal(Request *request, GError **error)
{
    return proposal_accept(request->db, request->user.text, request->id.text, error) ? json_null()
                                                                                     : NULL;
}

static json_t *reject_proposal(Request *request, GError **error)
{
    return proposal_reject(request->db, request->user.text, request->id.text, error) ? json_null()
                                                                                     : NULL;
}

const Operation proposal_operations[] = {
    { "GET", "/api/proposals", "proposals list", ACCESS_VIEWER, list_proposals,
      "List the changes to your memory that await your review", .query = &page_query,
      .output = &proposal_shape, .list = true },
    { "GET", "/api/proposals/{id}", "proposals get", ACCESS_VIEWER, get_proposal,
      "Show a proposed change, with the memories that it replaces", .output = &proposal_shape },
    { "POST", "/api/proposals/{id}/accept", "proposals accept", ACCESS_MEMBER, accept_proposal,
      "Make a proposed change", .transaction = true },
    { "POST", "/api/proposals/{id}/reject", "proposals reject", ACCESS_MEMBER, reject_proposal,
      "Turn a proposed change down, for good", .transaction = true },
    { 0 },
};
