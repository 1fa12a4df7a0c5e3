/* context.c - Tools with which an agent manages what it has in mind. */
#include "common/fence.h"
#include "common/text.h"
#include "services/chat/tools/tables.h"

/* A reply's calls hold the commands that the agent ran and the files that it wrote. */
#define WHOLE_TEXT                                                                                 \
    "coalesce(whole_text, " SQL_MODEL_TEXT ") || coalesce(' ' || tool_calls::text, '')"

/* A part cut from the middle of a page has lost the fence around it. */
#define OPENS_FENCE "'<" UNTRUSTED_TAG "'"

enum { NOTE_BYTES = 450, MAX_HITS = 10, HIT_CHARS = 600 };

static bool write_todos(const ToolCall *call, ToolResult *result, GError **error G_GNUC_UNUSED)
{
    json_t *items = json_object_get(call->arguments, "items");
    json_object_set(result->details, "todos", items);

    g_string_append(result->text, "The list is now:");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        g_string_append_printf(result->text, "\n[%s] %s", json_get_text(item, "status"),
                               json_get_text(item, "text"));
    }
    return true;
}

static void append_part(GString *out, const char *part, bool is_from_web)
{
    if (is_from_web)
        fence_append(out, part);
    else
        g_string_append(out, part);
}

static bool read_output(const ToolCall *call, ToolResult *result, GError **error)
{
    int64_t offset = tool_int(call, "offset");
    g_autoptr(PGresult) rows =
        db_query_one(call->db,
                     "SELECT substr(" WHOLE_TEXT
                     ", $3::integer + 1, $4) AS text, length(" WHOLE_TEXT ") AS length,"
                     " strpos(text, " OPENS_FENCE ") > 0 AS is_from_web"
                     " FROM messages m WHERE chat_id = $1 AND (call_id = $2 OR id::text = $2)"
                     " ORDER BY version DESC LIMIT 1",
                     DB_ARGS(call->run->chat.text, tool_text(call, "id"), DB_INT(offset),
                             DB_INT((int64_t)call->max_bytes)),
                     "output in this chat. Copy the id from the note in a trimmed result", error);
    if (!rows)
        return false;

    const char *text = row_text(rows, 0, "text");
    g_autofree char *part = g_strndup(text, text_fit(text, call->max_bytes - NOTE_BYTES));
    append_part(result->text, part, row_bool(rows, 0, "is_from_web"));
    int64_t end = offset + g_utf8_strlen(part, -1);
    int64_t length = row_int(rows, 0, "length");
    if (end < length)
        g_string_append_printf(result->text,
                               "\n[Go on at offset %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT ".]",
                               end, length);
    else
        g_string_append(result->text, "\n[That is the end.]");
    return true;
}

static bool search_history(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        call->db,
        "WITH words AS (SELECT array_remove(regexp_split_to_array(lower($3), '\\s+'), '') AS list)"
        " SELECT id, role, start - 1 AS offset, substr(whole, start, 1000) AS text,"
        " strpos(whole, " OPENS_FENCE ") > 0 AS is_from_web FROM ("
        "  SELECT id, role, whole, turn, version, greatest(strpos(folded, list[1]) - 200, 1) AS start"
        "  FROM words, (SELECT id, role, turn, version, " WHOLE_TEXT " AS whole,"
        "    lower(" WHOLE_TEXT ") AS folded FROM messages m"
        "    WHERE chat_id = $1 AND turn <= $2 AND " SQL_IN_HISTORY
        "    AND tool IS DISTINCT FROM 'search_history'"
        "    AND strpos(coalesce(tool_calls::text, ''), '\"search_history') = 0 OFFSET 0) m"
        "  WHERE NOT EXISTS (SELECT FROM unnest(list) word WHERE strpos(folded, word) = 0)) hits"
        " ORDER BY turn, version LIMIT $4",
        DB_ARGS(call->run->chat.text, DB_INT(call->run->turn), tool_text(call, "query"),
                DB_INT(MAX_HITS + 1)),
        error);

    for (int row = 0; row < MIN(PQntuples(rows), MAX_HITS); row++) {
        g_autofree char *text = text_summary(row_text(rows, row, "text"), HIT_CHARS);
        g_string_append_printf(result->text, "%s, id %s, offset %s: ", row_text(rows, row, "role"),
                               row_text(rows, row, "id"), row_text(rows, row, "offset"));
        append_part(result->text, text, row_bool(rows, row, "is_from_web"));
        g_string_append(result->text, "\n\n");
    }
    if (PQntuples(rows) > MAX_HITS)
        g_string_append(result->text, "There are later matches; add a word to narrow them. ");
    if (rows)
        g_string_append(result->text, PQntuples(rows) > 0
                                          ? "read_output reads more of any of these."
                                          : "No message has all of those words.");
    return rows != NULL;
}

static bool ask_to_compact(const ToolCall *call G_GNUC_UNUSED, ToolResult *result,
                           GError **error G_GNUC_UNUSED)
{
    g_string_append(result->text, "The history will be summarised before your next step.");
    return true;
}

const Tool context_tools[] = {
    {
        .name = "write_todos",
        .description =
            "Keep a to-do list that the person can follow, for work of several steps. Give the whole list each time.",
        .input = SHAPE({ "items", FIELD_RECORD, .list = true, .max_items = 100,
                         .shape = SHAPE({ "text", FIELD_TEXT, .max = 500 },
                                        { "status", FIELD_TEXT, .choices = "pending doing done",
                                          .fallback = "\"pending\"" }) }),
        .effect = TOOL_READS,
        .listed = true,
        .run = write_todos,
    },
    {
        .name = "read_output",
        .description = "Read more of a result that was trimmed.",
        .input = SHAPE({ "id", FIELD_TEXT, .max = MAX_CALL_ID_BYTES },
                       { "offset", FIELD_INTEGER, .max = 1000000000, .fallback = "0",
                         .about = "In characters." }),
        .effect = TOOL_READS,
        .listed = true,
        .run = read_output,
    },
    {
        .name = "search_history",
        .description =
            "Search all of this chat's earlier messages and results, also those that were summarised.",
        .input = SHAPE({ "query", FIELD_LINE, .max = 200, .about = "Words that must all appear." }),
        .effect = TOOL_READS,
        .run = search_history,
    },
    {
        .name = "compact_context",
        .description = "Summarise this chat's history to make room in your context.",
        .input = &empty_shape,
        .effect = TOOL_READS,
        .boundary = BOUNDARY_CONTEXT_COMPACTION,
        .run = ask_to_compact,
    },
    { 0 },
};
