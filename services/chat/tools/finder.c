/* finder.c - The tools that are not in every request: finding and calling them, and listing all. */
#include "common/api/page.h"
#include "services/chat/mcp/tool.h"
#include "services/chat/operations.h"
#include "services/chat/tools/gate.h"
#include "services/chat/tools/registry.h"
#include "services/chat/tools/tables.h"

enum { MAX_FOUND = 5 };

static Policy policy_of_row(const PGresult *rows, int row, const Policies *policies, bool network)
{
    const ToolEntry entry = {
        .tool.name = row_text(rows, row, "name"),
        .tool.effect = registry_effect(row_text(rows, row, "effect")),
        .tool.uses_network = row_bool(rows, row, "_uses_network"),
        .method = (char *)row_text(rows, row, "_method"),
    };
    return policy_of(&entry, policies, network);
}

/* Any word may match; one in the name counts for more. Servers may have thousands of tools. */
static const char find_sql[] =
    "WITH q AS (SELECT replace(plainto_tsquery('english', $4)::text, '&', '|')::tsquery AS words)"
    " SELECT name, description, parameters, effect::text, uses_network AS _uses_network, method AS _method,"
    "  ts_rank(setweight(to_tsvector('english', name), 'A') || to_tsvector('english', description),"
    "   q.words) AS rank FROM tools, q WHERE NOT listed"
    " UNION ALL (SELECT " SQL_MCP_NAME " AS name, t.description, t.parameters,"
    "  CASE WHEN " SQL_MCP_READS " THEN 'reads' ELSE 'outside' END, false, NULL,"
    "  ts_rank(t.words, q.words) + ts_rank(about, q.words) AS rank FROM " SQL_MCP_RUN_TOOLS ", q,"
    "  to_tsvector('english', 'mcp ' || s.name || ' ' || s.description) about"
    "  ORDER BY rank DESC, name LIMIT 100)"
    " ORDER BY rank DESC, name";

static bool is_usable(const ToolCall *call, const PGresult *rows, int row)
{
    bool only_reads = registry_effect(row_text(rows, row, "effect")) == TOOL_READS ||
                      g_strcmp0(row_text(rows, row, "_method"), "GET") == 0;
    return policy_of_row(rows, row, call->policies, call->network) != POLICY_OFF &&
           mode_leave(call->mode, row_text(rows, row, "name"), only_reads, NULL) != LEAVE_NONE;
}

static bool find_tools(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) rows = db_query(call->db, find_sql,
                                        DB_ARGS(call->run->owner.text, DB_BOOL(call->shared),
                                                call->run->id.text, tool_text(call, "query")),
                                        error);
    g_autoptr(GString) others = g_string_new(NULL);

    for (int row = 0, n_found = 0; row < PQntuples(rows); row++) {
        const char *name = row_text(rows, row, "name");
        if (!is_usable(call, rows, row))
            continue;
        if (row_number(rows, row, "rank", 0) > 0 && n_found++ < MAX_FOUND)
            g_string_append_printf(result->text, "%s: %s\nArguments: %s\n\n", name,
                                   row_text(rows, row, "description"),
                                   row_text(rows, row, "parameters"));
        else
            g_string_append_printf(others, " %s", name);
    }
    g_string_append(result->text,
                    result->text->len > 0 ? "Call these with " USE_TOOL "." : "Nothing matches.");
    if (others->len > 0)
        g_string_append_printf(result->text, " Other tools:%s", others->str);
    return rows != NULL;
}

const Tool finder_tools[] = {
    {
        .name = "find_tools",
        .description =
            "Find more tools by what you want to do. They cover HTTP requests, code, workers, "
            "waiting, connected services, this chat's history, documents and the wiki, and Covey's own agents, chats and projects.",
        .input = SHAPE({ "query", FIELD_TEXT, .max = 300, .about = "A few words." }),
        .effect = TOOL_READS,
        .listed = true,
        .run = find_tools,
    },
    {
        /* The loop unwraps it, so the gate sees the tool that is really called. */
        .name = USE_TOOL,
        .description = "Call a tool that find_tools found.",
        .input = SHAPE({ "name", FIELD_TEXT, .max = 100 },
                       { "arguments", FIELD_RECORD, .fallback = "{}", .shape = &any_shape }),
        .effect = TOOL_READS,
        .listed = true,
    },
    { 0 },
};

static const Shape tool_shape = {
    .name = "Tool",
    .columns = "name effect policy description",
    .fields = FIELDS({ "name", FIELD_TEXT, .about = "Its key in an agent's `tools`." },
                     { "description", FIELD_TEXT, .about = "What the model is told." },
                     { "effect", FIELD_TEXT, .choices = "reads notes sandboxed outside",
                       .about = "What it can change." },
                     { "listed", FIELD_BOOLEAN, .about = "False if agents find it by searching." },
                     { "policy", FIELD_TEXT, .choices = "allow ask", .about = "Its default." },
                     { "network_policy", FIELD_TEXT, .choices = "allow ask",
                       .about = "Its default for an agent that has the network." }),
};

static json_t *list_tools(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT name, description, effect, listed, uses_network AS _uses_network, method AS _method FROM tools"
        " WHERE name <> '" USE_TOOL "' AND NOT starts_with(name, 'terminals_')"
        " ORDER BY path IS NOT NULL, name",
        DB_NO_ARGS, error);
    if (!rows)
        return NULL;

    const Policies defaults = { 0 };
    json_t *items = rows_json(rows, PQntuples(rows));
    for (int row = 0; row < PQntuples(rows); row++)
        json_object_update_new(json_array_get(items, (size_t)row),
                               json_pack("{s:s, s:s}", "policy",
                                         policy_name(policy_of_row(rows, row, &defaults, false)),
                                         "network_policy",
                                         policy_name(policy_of_row(rows, row, &defaults, true))));
    return page_whole(items);
}

const Operation tool_operations[] = {
    { "GET", "/api/tools", "tools list", ACCESS_VIEWER, list_tools,
      "List the tools that agents have", .output = &tool_shape, .list = true },
    { 0 },
};
