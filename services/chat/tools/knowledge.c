/* knowledge.c - Tools for documents and the wiki. Unlike the operations that read, these work in a
 * shared chat too, where they reach only the team's and the chat's project's. */
#include "common/db/rows.h"
#include "common/fence.h"
#include "common/knowledge/citation.h"
#include "common/text.h"
#include "services/chat/memory/doubt.h"
#include "services/chat/memory/recall.h"
#include "services/chat/tools/registry.h"
#include "services/chat/tools/tables.h"

#define HOW_TO_CITE "Cite what you use with its Markdown link, exactly as it is given.\n"

enum {
    MAX_FOUND_BYTES = 8000,
    QUERY_CHARS = 100,
    READ_CHARS = 12000,
    MIN_READ_BYTES = 500,
    FRAME_BYTES = 1000
};

/* The result is stored with the chat, which may later be shared, so it only counts what was found.
 * The history adds the passages, each under its citation. */
static bool knowledge_search(const ToolCall *call, ToolResult *result, GError **error)
{
    const Recall recall = {
        .db = call->db,
        .run = call->run,
        .cancel = call->cancel,
        .project_id = call->project_id,
        .without_private = call->shared,
        .max_bytes = MIN(call->max_bytes, MAX_FOUND_BYTES),
    };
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

/* $1 is the person, $2 the id, $3 whether the chat is shared, $4 its project, $5 where to begin, $6
 * a page to begin at instead, and $7 how many characters to read. */
static const char read_sql[] =
    "SELECT title, version, length, start, width_bucket(start, page_starts) AS page,"
    " substr(text, start + 1, $7) AS text FROM ("
    "  SELECT id, scope, owner_id, project_id, title, text, length, page_starts,"
    "   NULL::integer AS version FROM documents WHERE text IS NOT NULL"
    "  UNION ALL SELECT id, scope, owner_id, project_id, title, text, length(text), NULL, p.version"
    "   FROM wiki_pages p JOIN wiki_versions v ON (v.page_id, v.version) = (p.id, p.version)"
    " ) known, LATERAL (SELECT CASE WHEN $6 = 0 OR page_starts IS NULL THEN $5::integer"
    "  ELSE coalesce(page_starts[$6], length) END AS start) place"
    " WHERE id = $2 AND may_read(scope, owner_id, project_id, $1)"
    " AND (NOT $3 OR scope = 'team' OR project_id = $4)";

/* Each page of a PDF goes under a citation of its own. Returns where the text ended. */
static int64_t append_pages(GString *out, const char *id, const PGresult *row, size_t max_bytes)
{
    const char *text = row_text(row, 0, "text");
    int page = (int)row_int(row, 0, "page");
    SearchHit hit = {
        .kind = row_text(row, 0, "version") ? SEARCH_PAGE : SEARCH_DOCUMENT,
        .subject_id = (char *)id,
        .position = row_int(row, 0, "start"),
        .title = (char *)row_text(row, 0, "title"),
    };
    for (bool goes_on = true; goes_on && out->len < max_bytes; page++) {
        size_t length = text_fit(text, max_bytes - out->len);
        length = page > 0 ? MIN(length, strcspn(text, "\f")) : length;
        g_autofree char *part = g_strndup(text, length);
        hit.text = part;
        citation_append(g_string_append(out, out->len > 0 ? "\n" : ""), &hit, page);
        g_string_append_printf(out, "\n%s", part);

        goes_on = page > 0 && text[length] == '\f';
        hit.position += g_utf8_strlen(part, -1) + goes_on;
        text += length + goes_on;
    }
    return hit.position;
}

static bool knowledge_read(const ToolCall *call, ToolResult *result, GError **error)
{
    const char *id = tool_text(call, "id");
    g_autoptr(PGresult) row = db_query_one(
        call->db, read_sql,
        DB_ARGS(call->run->owner.text, id, DB_BOOL(call->shared), call->project_id,
                DB_INT(tool_int(call, "at")), DB_INT(tool_int(call, "page")), DB_INT(READ_CHARS)),
        "document or wiki page. Find one with knowledge_search", error);
    if (!row)
        return false;
    int64_t length = row_int(row, 0, "length");
    if (length > 0 && row_int(row, 0, "start") >= length)
        return fail(error, APP_ERROR_INVALID, "That is past its end.");

    g_autoptr(GString) pages = g_string_new(NULL);
    size_t room = MAX(call->max_bytes, MIN_READ_BYTES + FRAME_BYTES) - FRAME_BYTES;
    int64_t end = append_pages(pages, id, row, room);
    g_string_append(result->text, HOW_TO_CITE);
    if (row_text(row, 0, "version"))
        g_string_append_printf(result->text, "This is version %s.\n", row_text(row, 0, "version"));
    if (end < length)
        g_string_append_printf(result->text, "For the rest, read at %" G_GINT64_FORMAT ".\n", end);
    fence_append(result->text, pages->str);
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
    if (!doubt_find(call->db, call->run, &doubt, error))
        return false;
    if (doubt || json_has_text(call->policies, name, "ask") ||
        json_has_text(call->policies, name, "off"))
        return fail(error, APP_ERROR_FORBIDDEN, "Not saved. Use %s, which asks the person.", name);

    const ToolEntry *operation = registry_find(call->db, name, error);
    if (!operation || (id && !check_is_private(call, id, error)))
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
