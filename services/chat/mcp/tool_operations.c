/* tool_operations.c - Listing, testing and calling an MCP server's tools by hand. */
#include "common/api/page.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/client.h"
#include "services/chat/mcp/records.h"
#include "services/chat/mcp/seat.h"
#include "services/chat/operations.h"

static const Shape tool_shape = {
    .name = "McpTool",
    .columns = "name read_only description",
    .fields = FIELDS(
        { "name", FIELD_TEXT, .about = "What agents call it, and its key in their `tools`." },
        { "own_name", FIELD_TEXT, .about = "What the server calls it." },
        { "description", FIELD_TEXT, .about = "What the model is told." },
        { "parameters", FIELD_RECORD, .shape = &any_shape, .about = "Its JSON Schema." },
        { "read_only", FIELD_BOOLEAN, .about = "The server says that it changes nothing." }),
};

static const Shape test_shape = {
    .name = "McpTest",
    .fields = FIELDS({ "ok", FIELD_BOOLEAN, .about = "It listed its tools." },
                     { "error", FIELD_TEXT, .nullable = true,
                       .about = "Why not, with the last lines that a command wrote." },
                     { "tools", FIELD_TEXT, .list = true, .about = "Their names." }),
};

/* With a name, only that one. */
static json_t *read_tools(Request *request, const char *name, GError **error)
{
    json_auto_t *server = mcp_server_fetch(request, error);
    g_autoptr(PGresult) rows =
        server
            ? db_query(request->db,
                       "SELECT " SQL_MCP_NAME
                       " AS name, t.own_name, t.description, t.parameters, t.read_only"
                       " FROM mcp_servers s LEFT JOIN mcp_connections k"
                       "  ON k.server_id = s.id AND k.owner_id = $1 AND k.chat_id IS NULL"
                       " JOIN mcp_tools t ON t.server_id = s.id AND " SQL_MCP_IS_THEIRS
                       " WHERE s.id = $2 AND ($3::text IS NULL OR $3 IN (t.own_name, " SQL_MCP_NAME
                       "))"
                       " ORDER BY t.name",
                       DB_ARGS(request->user.text, request->id.text, name), error)
            : NULL;
    return rows ? rows_json(rows, PQntuples(rows)) : NULL;
}

static json_t *list_tools(Request *request, GError **error)
{
    json_t *tools = read_tools(request, NULL, error);
    return tools ? page_whole(tools) : NULL;
}

static json_t *test_server(Request *request, GError **error)
{
    g_autoptr(Seat) seat = seat_take(request->user.text, error);
    json_auto_t *server = seat ? mcp_server_fetch(request, error) : NULL;
    if (!server)
        return NULL;
    if (!json_get_bool(server, "enabled") && !json_get_bool(server, "can_edit"))
        return fail_null(error, APP_ERROR_CONFLICT, "An admin has turned this server off.");
    g_autoptr(GError) failure = NULL;
    bool ok = mcp_refresh(request->db, request->id.text, request->user.text, NULL, &failure);
    json_auto_t *tools = ok ? read_tools(request, NULL, error) : json_array();
    if (!tools)
        return NULL;

    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(tools); i++)
        json_array_append(names, json_object_get(json_array_get(tools, i), "name"));
    return json_pack("{s:b, s:s?, s:o}", "ok", ok, "error", ok ? NULL : error_detail(failure),
                     "tools", names);
}

static json_t *call_tool(Request *request, GError **error)
{
    g_autoptr(Seat) seat = seat_take(request->user.text, error);
    json_auto_t *tools = seat ? read_tools(request, request_text(request, "tool"), error) : NULL;
    const json_t *tool = json_array_get(tools, 0);
    if (!tool)
        return tools ? fail_null(error, APP_ERROR_INVALID,
                                 "tool is none of those that the server last listed.")
                     : NULL;
    const McpCall call = {
        .server_id = request->id.text,
        .person_id = request->user.text,
        .tool = json_get_text(tool, "own_name"),
        .arguments = json_object_get(request->input, "arguments"),
        .schema = json_object_get(tool, "parameters"),
    };
    return mcp_call(request->db, &call, NULL, error);
}

const Operation mcp_tool_operations[] = {
    { "POST", "/api/mcp-servers/{id}/test", "mcp-servers test", ACCESS_MEMBER, test_server,
      "List a server's tools afresh, or say why that fails", .output = &test_shape },
    { "GET", "/api/mcp-servers/{id}/tools", "mcp-servers tools", ACCESS_VIEWER, list_tools,
      "Show the tools that a server last offered you", .output = &tool_shape, .list = true },
    { "POST", "/api/mcp-servers/{id}/call", "mcp-servers call", ACCESS_MEMBER, call_tool,
      "Call one of a server's tools yourself",
      .body = SHAPE({ "tool", FIELD_LINE, .max = 500, .about = "Either of its names." },
                    { "arguments", FIELD_RECORD, .shape = &any_shape, .fallback = "{}",
                      .about = "As its schema describes them." }),
      .output = &any_shape },
    { 0 },
};
