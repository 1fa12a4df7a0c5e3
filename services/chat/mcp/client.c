#include "services/chat/mcp/client.h"

#include "common/mcp/handshake.h"
#include "common/sandbox/sandbox.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/mirror.h"
#include "services/chat/mcp/transport.h"

enum { MAX_ROUNDS = 10, MAX_PAGES = 200, MAX_TOOLS = 2000 };

static bool is_remote(const McpLink *link)
{
    return json_get_text(link->server, "url") != NULL;
}

static json_t *take_result(const json_t *response, GError **error)
{
    json_t *result = json_object_get(response, "result");
    if (json_is_object(result))
        return json_incref(result);
    int64_t code = json_get_int(json_object_get(response, "error"), "code");
    bool is_refusal = code == MCP_INVALID_PARAMS || code == MCP_HEADER_MISMATCH;
    mcp_fail(response, is_refusal ? APP_ERROR_INVALID : APP_ERROR_UPSTREAM, error);
    return NULL;
}

static json_t *ask(McpLink *link, const McpQuestion *question, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *response = (is_remote(link) ? remote_ask : hosted_ask)(link, question, &cause);
    link_scrub(link, json_object_get(response, "error"));
    json_t *result = response ? take_result(response, &cause) : NULL;
    if (!result) {
        link_scrub_error(link, cause);
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return result;
}

/* A modern server may ask to be called again with a state of its own. */
static json_t *call_tool(McpLink *link, const McpCall *call, GError **error)
{
    json_auto_t *params =
        json_pack("{s:s, s:O*}", "name", call->tool, "arguments", call->arguments);
    const McpQuestion question = { "tools/call", params, call->schema };
    for (int round = 0; round < MAX_ROUNDS; round++) {
        json_auto_t *result = ask(link, &question, error);
        if (!json_has_text(result, "resultType", "input_required"))
            return g_steal_pointer(&result);
        if (json_object_size(json_object_get(result, "inputRequests")) > 0 ||
            !mcp_is_modern(link->protocol) || !json_get_text(result, "requestState"))
            break;
        json_object_set(params, "requestState", json_object_get(result, "requestState"));
    }
    return fail_null(error, APP_ERROR_UPSTREAM,
                     "The server wants more input midway, which Covey cannot give.");
}

json_t *mcp_call(Db *db, const McpCall *call, Cancel *cancel, GError **error)
{
    g_autoptr(McpLink) link =
        link_open(db, call->server_id, call->person_id, call->shared_chat_id, cancel, error);
    if (!link)
        return NULL;
    if (!json_get_bool(link->server, "enabled"))
        return fail_null(error, APP_ERROR_NOT_FOUND, "That MCP server is turned off.");
    if (call->timeout_ms > 0)
        link->deadline = MIN(link->deadline, time_after_ms(call->timeout_ms));

    json_t *result = call_tool(link, call, error);
    link_scrub(link, result);
    return result;
}

static void add_tools(const McpLink *link, json_t *tools, const json_t *page)
{
    const json_t *list = json_object_get(page, "tools");
    bool mirrors = is_remote(link) && mcp_is_modern(link->protocol);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *tool = json_array_get(list, i);
        link_scrub(link, json_object_get(tool, "description"));
        link_scrub(link, json_object_get(tool, "inputSchema"));
        if (!mirrors || mirror_is_valid(json_object_get(tool, "inputSchema")))
            json_array_append(tools, tool);
    }
}

static json_t *list_tools(McpLink *link, GError **error)
{
    json_auto_t *tools = json_array();
    json_auto_t *params = json_object();
    size_t n_bytes = 0;
    for (int i = 0; i < MAX_PAGES; i++) {
        json_auto_t *page = ask(link, &(McpQuestion){ "tools/list", params, NULL }, error);
        if (!page)
            return NULL;
        add_tools(link, tools, page);
        n_bytes += json_dumpb(page, NULL, 0, JSON_COMPACT);
        if (json_array_size(tools) > MAX_TOOLS || n_bytes > MCP_MAX_MESSAGE_BYTES)
            break;
        if (!json_get_text(page, "nextCursor"))
            return g_steal_pointer(&tools);
        json_object_set(params, "cursor", json_object_get(page, "nextCursor"));
    }
    return fail_null(error, APP_ERROR_UPSTREAM,
                     "The server's list of tools passes %d tools, %d pages or %d MiB.", MAX_TOOLS,
                     MAX_PAGES, MCP_MAX_MESSAGE_BYTES >> 20);
}

json_t *mcp_try(Db *db, const json_t *server, const char *person_id, Cancel *cancel, GError **error)
{
    g_autoptr(McpLink) link = link_new(db, server, person_id, cancel);
    json_t *tools = list_tools(link, error);
    if (!is_remote(link))
        sandbox_remove_folder(&(Folder){ .id = link->id }, NULL, NULL);
    return tools;
}

typedef struct {
    const McpLink *link;
    json_t *tools;
    GError *failure;
} Listing;

/* What a member was told is kept for them alone, since they could have put it there. */
static bool store_listing(Db *db, void *data, GError **error)
{
    const Listing *listing = data;
    const McpLink *link = listing->link;
    const char *server_id = json_get_text(link->server, "id");
    bool is_common = listing->tools && link->speaks_for_all && !link->is_personal;

    db_defer(db, "SELECT FROM mcp_servers WHERE id = $1 FOR NO KEY UPDATE", DB_ARGS(server_id),
             NULL);
    g_autoptr(PGresult) connection = db_query(
        db,
        "UPDATE mcp_connections SET error = $2, listed_at = CASE WHEN NOT $3 THEN listed_at END"
        " WHERE id = $1 RETURNING id",
        DB_ARGS(link->id.text, listing->tools ? NULL : error_detail(listing->failure),
                DB_BOOL(is_common)),
        error);
    /* With no connection left, the server has moved meanwhile, and these are not its tools. */
    if (listing->tools && PQntuples(connection) > 0)
        mcp_catalogue_store(db, server_id, is_common ? NULL : link->id.text, listing->tools);
    return connection != NULL;
}

bool mcp_refresh(Db *db, const char *server_id, const char *person_id, Cancel *cancel,
                 GError **error)
{
    g_autoptr(McpLink) link = link_open(db, server_id, person_id, NULL, cancel, error);
    if (!link)
        return false;
    g_autoptr(GError) failure = NULL;
    json_auto_t *tools = list_tools(link, &failure);
    if (!error_is(failure, APP_ERROR_CANCELLED) &&
        !db_transact(db, store_listing, &(Listing){ link, tools, failure }, error))
        return false;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return tools != NULL;
}
