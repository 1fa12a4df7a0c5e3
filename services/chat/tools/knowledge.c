/* knowledge.c - Tools for documents and the wiki. Unlike the operations that read, these work in a
 * shared chat too, where they reach only the team's and the chat's project's.
 *
 * A result is stored with the chat, which may later be shared, so it only counts passages. The
 * history adds them, each under its citation, for whoever may read them. */
#include "common/db/rows.h"
#include "common/search/passage.h"
#include "common/text.h"
#include "services/chat/memory/doubt.h"
#include "services/chat/memory/recall.h"
#include "services/chat/search/citation.h"
#include "services/chat/tools/policy.h"
#include "services/chat/tools/tables.h"

#define HOW_TO_CITE "Cite what you use with its Markdown link, exactly as it is given.\n"

enum { MAX_FOUND_BYTES = 8000, MAX_READ_BYTES = 12000, QUERY_CHARS = 100 };

static Recall recall_of(const ToolCall *call, size_t max_bytes)
{
    return (Recall){
        .db = call->db,
        .run = call->run,
        .cancel = call->cancel,
        .project_id = call->project_id,
        .without_private = call->shared,
        .max_bytes = CLAMP(call->max_bytes, PASSAGE_MAX_BYTES, max_bytes),
    };
}

static bool knowledge_search(const ToolCall *call, ToolResult *result, GError **error)
{
    const Recall recall = recall_of(call, MAX_FOUND_BYTES);
    int n_found = 0;
    if (!recall_for_call(&recall, call->id, SEARCH_DOCUMENT | SEARCH_PAGE, tool_text(call, "query"),
                         &n_found, error))
        return false;

    g_autofree char *query = text_summary(tool_text(call, "query"), QUERY_CHARS);
    g_string_printf(result->text, "Passages found for “%s”: %d.\n%s", query, n_found,
                    n_found > 0 ? HOW_TO_CITE "For more of one, call knowledge_read."
                                : "Try other words.");
    return true;
}

/* $1 is the person, $2 the id, $3 the chat, $4 where to begin, and $5 a page to begin at instead.
 */
static const char subject_sql[] =
    "SELECT k.title, k.version, CASE WHEN $5 = 0 OR page_starts IS NULL THEN $4::integer"
    "  ELSE coalesce(page_starts[$5], length) END AS start FROM ("
    "  SELECT id, 'document' AS kind, scope, owner_id, project_id, title, length, page_starts,"
    "   NULL::integer AS version FROM documents WHERE read_at IS NOT NULL"
    "  UNION ALL SELECT id, 'page', scope, owner_id, project_id, title, NULL, NULL, p.version"
    "   FROM wiki_pages p JOIN wiki_versions v ON (v.page_id, v.version) = (p.id, p.version)"
    " ) k, chats c WHERE k.id = $2 AND c.id = $3 AND may_recall("
    "  shelf_of(kind, CASE k.scope WHEN 'private' THEN k.owner_id ELSE k.project_id END), c, $1)";

/* Each also gets next: where the one after it begins, or 0. */
static json_t *list_passages(Db *db, const char *id, const PGresult *subject, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT position, text, lead(position) OVER (ORDER BY position) AS next"
                 " FROM passages WHERE subject_id = $1 AND position + length(text) > $2"
                 " ORDER BY position LIMIT 20",
                 DB_ARGS(id, row_text(subject, 0, "start")), error);
    json_auto_t *hits = rows ? json_array() : NULL;
    for (int row = 0; row < PQntuples(rows); row++) {
        const SearchHit hit = {
            .kind = row_text(subject, 0, "version") ? SEARCH_PAGE : SEARCH_DOCUMENT,
            .subject_id = (char *)id,
            .position = row_int(rows, row, "position"),
            .title = (char *)row_text(subject, 0, "title"),
            .text = (char *)row_text(rows, row, "text"),
        };
        json_t *described = citation_describe(db, &hit, error);
        if (!described)
            return NULL;
        json_object_set_new(described, "next", json_integer(row_int(rows, row, "next")));
        json_array_append_new(hits, described);
    }
    return json_incref(hits);
}

static bool knowledge_read(const ToolCall *call, ToolResult *result, GError **error)
{
    const char *id = tool_text(call, "id");
    g_autoptr(PGresult) subject = db_query_one(
        call->db, subject_sql,
        DB_ARGS(call->run->owner.text, id, call->run->chat.text, DB_INT(tool_int(call, "at")),
                DB_INT(tool_int(call, "page"))),
        "document or wiki page in this chat's reach. Find one with knowledge_search", error);
    json_auto_t *hits = subject ? list_passages(call->db, id, subject, error) : NULL;
    const Recall recall = recall_of(call, MAX_READ_BYTES);
    int n_shown = 0;
    if (!hits || !recall_show(&recall, call->id, hits, &n_shown, error))
        return false;

    g_string_printf(result->text, "Passages read: %d.\n" HOW_TO_CITE, n_shown);
    const char *version = row_text(subject, 0, "version");
    if (version)
        g_string_append_printf(result->text, "This is version %s.\n", version);
    int64_t next = json_get_int(json_array_get(hits, (size_t)n_shown - 1), "next");
    if (next > 0)
        g_string_append_printf(result->text, "For the rest, read at %" G_GINT64_FORMAT ".", next);
    return true;
}

/* A page never changes its scope, so this check cannot go stale. */
static bool check_is_private(const ToolCall *call, const char *id, GError **error)
{
    g_autoptr(PGresult) row = db_query_one(
        call->db, "SELECT FROM wiki_pages WHERE id = $1 AND owner_id = $2 AND scope = 'private'",
        DB_ARGS(id, call->run->owner.text), "private page. For others, use wiki_edit", error);
    return row != NULL;
}

/* The wiki's operations ask first. This calls them for the pages that only the person reads,
 * unless someone else may be steering the run: pages are recalled in later chats. */
static bool wiki_write_private(const ToolCall *call, ToolResult *result, GError **error)
{
    const char *id = tool_text(call, "id");
    const char *name = id ? "wiki_edit" : "wiki_create";
    g_autofree char *doubt = NULL;
    const ToolEntry *operation = registry_find(call->db, name, error);
    if (!operation || !doubt_find(call->db, call->run, &doubt, error))
        return false;
    if (doubt || policy_is_restricted(operation, call->policies))
        return fail(error, APP_ERROR_FORBIDDEN, "Not saved. Use %s, which asks the person.", name);
    if (id && !check_is_private(call, id, error))
        return false;

    ToolCall inner = *call;
    inner.tool = &operation->tool;
    return operation->tool.run(&inner, result, error);
}

const Tool knowledge_tools[] = {
    {
        .name = "knowledge_search",
        .description = "Search the knowledge base: uploaded documents and wiki pages. Gives "
                       "passages, with links to cite.",
        .input = SHAPE({ "query", FIELD_LINE, .max = 1000 }),
        .effect = TOOL_READS,
        .run = knowledge_search,
    },
    {
        .name = "knowledge_read",
        .description = "Read a document or wiki page of the knowledge base, a part at a time.",
        .input = SHAPE({ "id", FIELD_ID, .about = "The one in a citation's link." },
                       { "at", FIELD_INTEGER, .optional = true, .max = G_MAXINT / 2,
                         .about = "How many characters to skip." },
                       { "page", FIELD_INTEGER, .optional = true, .min = 1, .max = G_MAXINT,
                         .about = "Or the page of a PDF to begin at." }),
        .effect = TOOL_READS,
        .run = knowledge_read,
    },
    {
        .name = "wiki_write_private",
        .description = "Write or edit a wiki page that only this person reads. For a project's or "
                       "the team's, use wiki_create or wiki_edit.",
        .input = SHAPE({ "title", FIELD_LINE, .optional = true, .about = "A new page needs one." },
                       { "text", FIELD_TEXT, .about = "All of it. [[Title]] links to a page." },
                       { "id", FIELD_ID, .optional = true, .about = "To edit: the page." },
                       { "version", FIELD_INTEGER, .optional = true, .min = 1, .max = G_MAXINT,
                         .about = "To edit: the version that you read." }),
        .effect = TOOL_NOTES,
        .run = wiki_write_private,
    },
    { 0 },
};
