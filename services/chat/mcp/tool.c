#include "services/chat/mcp/tool.h"

#include "common/chat/attachment.h"
#include "common/fence.h"
#include "common/text.h"
#include "services/chat/extensions/health.h"
#include "services/chat/mcp/client.h"
#include "services/chat/mcp/result.h"

struct McpTool {
    ToolEntry entry;
    PGresult *row;
};

static bool attach_files(const ToolCall *call, const GPtrArray *files, ToolResult *result,
                         GError **error)
{
    for (size_t i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i];
        json_auto_t *stored = attachment_store_as(call->db, call->run->owner.text, file->name,
                                                  file->media_type, file->content, error);
        if (!stored)
            return false;
        json_array_append(result->attachment_ids, json_object_get(stored, "id"));
    }
    return true;
}

static bool show_answer(const ToolCall *call, const json_t *answer, ToolResult *result,
                        GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) files = result_read(answer, text);
    if (text->len > 0)
        fence_append(result->text, text->str);
    return attach_files(call, files, result, error) &&
           (!json_get_bool(answer, "isError") ||
            fail(error, APP_ERROR_UPSTREAM, "The tool reported an error."));
}

static void show_failure(const ToolCall *call, const GError *cause, ToolResult *result,
                         GError **error)
{
    bool is_refused = error_is(cause, APP_ERROR_INVALID);
    if (!is_refused && !error_is(cause, APP_ERROR_UPSTREAM) &&
        !error_is(cause, APP_ERROR_UNAVAILABLE)) {
        g_propagate_error(error, g_error_copy(cause));
        return;
    }
    fence_append(result->text, cause->message); /* it quotes the server */
    fail(error, APP_ERROR_UPSTREAM, "%s",
         is_refused || call->tool->effect == TOOL_READS
             ? "The call failed."
             : "The call failed, and may have had its effect. Check that before you repeat it.");
}

static bool run_tool(const ToolCall *call, ToolResult *result, GError **error)
{
    const McpTool *tool = (const McpTool *)call->tool;
    const McpCall request = {
        .server_id = row_text(tool->row, 0, "server_id"),
        .person_id = call->run->owner.text,
        .shared_chat_id = call->shared ? call->run->chat.text : NULL,
        .tool = row_text(tool->row, 0, "own_name"),
        .arguments = call->arguments,
        .schema = tool->entry.schema,
        .timeout_ms = call->max_ms,
    };
    g_autoptr(GError) cause = NULL;
    json_auto_t *answer = mcp_call(call->db, &request, call->cancel, &cause);
    if (row_bool(tool->row, 0, "is_extension"))
        health_note(call->db, &request, cause);

    /* The list is renewed only while the server is in use, so an idle one costs nothing. */
    bool is_outdated =
        answer ? row_bool(tool->row, 0, "is_stale") : error_is(cause, APP_ERROR_INVALID);
    if (is_outdated && !call->shared && !row_bool(tool->row, 0, "is_extension"))
        mcp_refresh(call->db, request.server_id, request.person_id, call->cancel, NULL);

    if (answer)
        return show_answer(call, answer, result, error);
    show_failure(call, cause, result, error);
    return false;
}

McpTool *mcp_tool_find(const ToolCall *call, const char *name, GError **error)
{
    g_autofree char *what = g_strdup_printf("tool: %s. Look with find_tools", name);
    PGresult *row = db_query_one(
        call->db,
        "SELECT $4::text AS name, t.server_id, t.own_name, t.parameters, s.is_extension,"
        " coalesce(k.listed_at, s.listed_at) < now() - interval '1 hour' AS is_stale,"
        " " SQL_MCP_READS " AS reads FROM " SQL_MCP_RUN_TOOLS
        " WHERE s.name = split_part($4, '_', 2) AND " SQL_MCP_NAME " = $4",
        DB_ARGS(call->run->owner.text, DB_BOOL(call->shared), call->run->id.text, name), what,
        error);
    if (!row)
        return NULL;

    McpTool *tool = g_new(McpTool, 1);
    *tool = (McpTool){
        .entry.tool.name = row_text(row, 0, "name"),
        .entry.tool.effect = row_bool(row, 0, "reads") ? TOOL_READS : TOOL_OUTSIDE,
        .entry.tool.run = run_tool,
        .entry.schema = row_value(row, 0, "parameters"),
        .row = row,
    };
    return tool;
}

const ToolEntry *mcp_tool_entry(const McpTool *tool)
{
    return &tool->entry;
}

bool mcp_tool_check(const McpTool *tool, json_t *arguments, GError **error)
{
    const json_t *schema = tool->entry.schema;
    if (!json_is_object(arguments))
        return fail(error, APP_ERROR_INVALID, "The arguments must be an object.");

    const char *key = NULL;
    json_t *property = NULL;
    json_object_foreach (json_object_get(schema, "properties"), key, property) {
        const char *type = json_get_text(property, "type");
        const json_t *value = json_object_get(arguments, key);
        if (json_is_null(value) && type && !g_str_equal(type, "null") &&
            !json_get_bool(property, "nullable"))
            json_object_del(arguments, key);
    }

    const json_t *required = json_object_get(schema, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        key = json_string_value(json_array_get(required, i));
        /* Some generators list a field that has a default. */
        property = key ? json_object_get(json_object_get(schema, "properties"), key) : NULL;
        if (key && !json_object_get(arguments, key) && !json_object_get(property, "default"))
            return fail(error, APP_ERROR_INVALID, "%s is required.", key);
    }
    return true;
}

void mcp_tool_free(McpTool *tool)
{
    json_decref(tool->entry.schema);
    PQclear(tool->row);
    g_free(tool);
}
