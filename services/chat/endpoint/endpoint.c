/* endpoint.c - Covey as an MCP server. It keeps no session, so any copy takes any request. */
#include "common/api/validate.h"
#include "common/audit.h"
#include "services/chat/endpoint/ask.h"
#include "services/chat/endpoint/checks.h"
#include "services/chat/endpoint/relay.h"
#include "services/chat/live/frames.h"
#include "services/chat/operations.h"

#define CURSOR_PREFIX "after:"
#define INSTRUCTIONS                                                                               \
    "Covey runs a team's AI agents. agents_list shows yours, and ask_agent talks to one. The "     \
    "other tools are operations of Covey itself, with your rights."

enum { FRESH_MS = 60000 };

/* Returns a new result, json_null() once it has detached the request, or NULL with error set, which
 * is APP_ERROR_INVALID if params are at fault. */
typedef json_t *(*Method)(Request *request, const Caller *caller, const json_t *params,
                          GError **error);

static const Shape message_shape = {
    .open = true,
    .fields = FIELDS({ "jsonrpc", FIELD_TEXT, .choices = "2.0", .about = "JSON-RPC's version." },
                     { "id", FIELD_ANY, .optional = true, .about = "Absent in a notification." },
                     { "method", FIELD_TEXT, .optional = true, .about = "Such as tools/list." },
                     { "params", FIELD_ANY, .optional = true, .about = "An object." }),
};

static json_t *cacheable(const Caller *caller, json_t *result)
{
    if (caller->modern)
        json_object_update_new(result,
                               json_pack("{s:i, s:s}", "ttlMs", FRESH_MS, "cacheScope", "private"));
    return result;
}

static json_t *introduction(void)
{
    return json_pack("{s:{s:{}}, s:s}", "capabilities", "tools", "instructions", INSTRUCTIONS);
}

static json_t *initialize(Request *request G_GNUC_UNUSED, const Caller *caller G_GNUC_UNUSED,
                          const json_t *params, GError **error G_GNUC_UNUSED)
{
    const char *wanted = json_get_text(params, "protocolVersion");
    json_t *result = introduction();
    json_object_set_new(result, "protocolVersion",
                        json_string(mcp_is_legacy_version(wanted) ? wanted : MCP_LEGACY_VERSION));
    json_object_set_new(result, "serverInfo", mcp_implementation());
    return result;
}

static json_t *discover(Request *request G_GNUC_UNUSED, const Caller *caller,
                        const json_t *params G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *result = introduction();
    json_object_set_new(result, "supportedVersions", mcp_versions());
    return cacheable(caller, result);
}

static json_t *ping(Request *request G_GNUC_UNUSED, const Caller *caller G_GNUC_UNUSED,
                    const json_t *params G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return json_object();
}

static json_t *list_tools(Request *request, const Caller *caller, const json_t *params,
                          GError **error)
{
    const char *cursor = json_get_text(params, "cursor");
    if (cursor && !g_str_has_prefix(cursor, CURSOR_PREFIX))
        return fail_null(error, APP_ERROR_INVALID, "cursor must be a nextCursor from this list.");

    json_auto_t *tools = json_array();
    g_autofree char *last = NULL;
    if (!cursor)
        ask_list(request, tools);
    if (!relay_list(request, cursor ? cursor + strlen(CURSOR_PREFIX) : "", tools, &last, error))
        return NULL;

    g_autofree char *next = last ? g_strconcat(CURSOR_PREFIX, last, NULL) : NULL;
    return cacheable(caller, json_pack("{s:O, s:s*}", "tools", tools, "nextCursor", next));
}

/* Whatever goes wrong with a tool that exists is told in a result, which the client's model sees.
 */
static json_t *tell_failure(Request *request, const GError *cause)
{
    if (error_status(cause) == 500)
        g_warning("%s failed with 500: %s", request->operation->name, cause->message);
    audit_refusal(request, cause);
    return tool_outcome(error_detail(cause), true);
}

static json_t *ask(Request *request, const Caller *caller, const AskTool *tool, json_t *arguments)
{
    json_auto_t *schema = shape_schema(tool->input, NULL);
    g_autoptr(GError) cause = NULL;
    if (!caller_may(request, &tool->needs, &cause) || !validate(schema, arguments, &cause))
        return tell_failure(request, cause);
    return tool->run(request, caller, arguments, &cause) ?: tell_failure(request, cause);
}

static json_t *call_tool(Request *request, const Caller *caller, const json_t *params,
                         GError **error)
{
    const char *name = json_get_text(params, "name") ?: "";
    const json_t *given = json_object_get(params, "arguments");
    json_auto_t *arguments = given && !json_is_null(given) ? json_deep_copy(given) : json_object();
    const AskTool *tool = ask_find(name);
    if (tool)
        return ask(request, caller, tool, arguments);

    g_autoptr(GError) cause = NULL;
    const ToolEntry *entry = registry_find(request->db, name, &cause);
    if (cause && !error_is(cause, APP_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (!entry || !entry->path)
        return fail_null(error, APP_ERROR_INVALID, "No such tool. tools/list shows them.");
    if (!validate(entry->schema, arguments, &cause))
        return tell_failure(request, cause);
    relay_start(request, caller, entry, arguments);
    return json_null();
}

static Method find_method(const char *name, bool modern)
{
    static const struct {
        const char *name;
        Method legacy;
        Method modern;
    } methods[] = {
        { "initialize", initialize, NULL },     { "ping", ping, NULL },
        { "server/discover", NULL, discover },  { "tools/list", list_tools, list_tools },
        { "tools/call", call_tool, call_tool },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(methods[i].name, name))
            return modern ? methods[i].modern : methods[i].legacy;
    return NULL;
}

/* Takes the reference to response. */
static json_t *answer_with(Request *request, int status, json_t *response)
{
    g_autofree char *body = json_format(response);
    json_decref(response);
    request_answer(request, status, "application/json", body, strlen(body));
    return json_null();
}

static json_t *serve_request(Request *request, GError **error)
{
    json_t *refusal = check_metadata(request);
    if (refusal)
        return answer_with(request, 400, refusal);

    const Caller caller = { json_object_get(request->input, "id"),
                            mcp_request_version(request->input) != NULL };
    Method method = find_method(request_text(request, "method"), caller.modern);
    if (!method) /* to a legacy client, 404 would mean that its session has ended */
        return answer_with(request, caller.modern ? 404 : 200,
                           mcp_error(caller.id, MCP_METHOD_NOT_FOUND,
                                     "No such method. Covey offers only tools.", NULL));

    g_autoptr(GError) cause = NULL;
    json_t *result = method(request, &caller, json_object_get(request->input, "params"), &cause);
    if (result)
        return request->answered ? result : caller_response(&caller, result);
    if (error_is(cause, APP_ERROR_INVALID))
        return mcp_error(caller.id, MCP_INVALID_PARAMS, error_detail(cause), NULL);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static json_t *serve(Request *request, GError **error)
{
    if (!check_origin(request, error))
        return NULL;
    McpKind kind = mcp_kind(request->input);
    if (kind == MCP_INVALID)
        return fail_null(error, APP_ERROR_INVALID,
                         "A request needs a method, an id that is text or a whole number, and "
                         "params that are an object.");
    if (kind == MCP_REQUEST)
        return serve_request(request, error);
    request_answer(request, 202, NULL, NULL, 0);
    return json_null();
}

/* For what fails before there is an id to answer to. */
static json_t *format_error(const GError *error, int *status)
{
    if (error_is(error, APP_ERROR_INVALID))
        *status = 400;
    McpCode code = *status >= 500 ? MCP_INTERNAL_ERROR : MCP_INVALID_REQUEST;
    return mcp_error(NULL, error_is(error, APP_ERROR_MALFORMED) ? MCP_PARSE_ERROR : code,
                     error_detail(error), NULL);
}

const Operation endpoint_operations[] = {
    { "POST", "/mcp", "tools mcp", ACCESS_VIEWER, serve, "Send one message to Covey's MCP server",
      .body = &message_shape, .output = &any_shape, .media_type = MEDIA_EVENTS,
      .format_error = format_error, .any_scope = true, .audit = AUDIT_NEVER },
    { 0 },
};
