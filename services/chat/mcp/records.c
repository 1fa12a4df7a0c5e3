/* records.c - The operations on MCP servers' records. None returns a credential. */
#include "services/chat/mcp/records.h"

#include "common/api/page.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/client.h"
#include "services/chat/mcp/presets.h"
#include "services/chat/mcp/seat.h"
#include "services/chat/mcp/servers.h"
#include "services/chat/operations.h"

/* Those that `users me` may use. An address's query may hold a key, so only its managers see that.
 */
#define SELECT_SERVERS                                                                                     \
    "SELECT s.id, s.owner_id, s.name, s.description, s.scope, can_edit, s.command, s.settings,"            \
    " CASE WHEN can_edit THEN s.url ELSE split_part(s.url, '?', 1) END AS url, s.network,"                 \
    " s.trust_hints, s.timeout_seconds, s.enabled, s.sealed_credentials IS NOT NULL AS has_credentials,"   \
    " k.sealed_credentials IS NOT NULL AS has_own_credentials, k.protocol, k.error,"                       \
    " (SELECT count(*) FROM mcp_tools t WHERE t.server_id = s.id AND " SQL_MCP_IS_THEIRS ")"               \
    "  AS tool_count, s.created_at, s.id AS _cursor"                                                       \
    " FROM mcp_servers s JOIN users me ON NOT s.is_extension AND (s.scope = 'team' OR s.owner_id = me.id)" \
    " LEFT JOIN mcp_connections k ON k.server_id = s.id AND k.owner_id = me.id AND k.chat_id IS NULL,"     \
    " LATERAL (SELECT s.scope = 'private' OR me.role = 'admin' AS can_edit) rights"

#define NAME_FIELD                                                                                 \
    "name", FIELD_LINE,                                                                            \
        .max = MCP_NAME_CHARS,                                                                     \
        .about = "Lower-case letters, digits and hyphens. Its tools are called mcp_NAME_TOOL."
#define DESCRIPTION_FIELD                                                                          \
    "description", FIELD_TEXT, .max = 500,                                                         \
                               .about = "What it is for. Helps agents to find its tools."
#define SCOPE_FIELD                                                                                \
    "scope", FIELD_TEXT, .choices = "private team",                                                \
                         .about = "Who may use it. Only an admin may give it to the team."
#define URL_FIELD                                                                                  \
    "url", FIELD_LINE, .nullable = true, .max = 2000, .about = "Its address, for streamable HTTP."
#define COMMAND_FIELD                                                                              \
    "command", FIELD_TEXT, .nullable = true, .list = true, .max = 8000, .max_items = 100,          \
                           .about = "Or a program and its arguments, to run in the sandbox."
#define SETTINGS_FIELD                                                                             \
    "settings", FIELD_TEXT, .map = true, .about = "The command's variables that are not secret."
#define NETWORK_FIELD "network", FIELD_BOOLEAN, .about = "The command may reach the internet."
#define HINTS_FIELD                                                                                \
    "trust_hints", FIELD_BOOLEAN, .about = "Tools that it calls read-only run without asking."
#define TIMEOUT_FIELD                                                                              \
    "timeout_seconds", FIELD_INTEGER, .min = 1, .max = MCP_MAX_SECONDS,                            \
                                      .about = "The longest that a call may take; 60 at first."
#define ENABLED_FIELD "enabled", FIELD_BOOLEAN, .about = "Agents may use it."
#define CREDENTIALS_FIELD                                                                          \
    "credentials", FIELD_SECRET,                                                                   \
        .map = true,                                                                               \
        .about =                                                                                   \
            "Headers for a url, or variables for a command. Stored encrypted, and never shown again."

static const Shape server_shape = {
    .name = "McpServer",
    .columns = "id name scope enabled tool_count error",
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, { NAME_FIELD }, { DESCRIPTION_FIELD }, { SCOPE_FIELD },
        { URL_FIELD }, { COMMAND_FIELD }, { SETTINGS_FIELD }, { NETWORK_FIELD }, { HINTS_FIELD },
        { TIMEOUT_FIELD }, { ENABLED_FIELD },
        { "can_edit", FIELD_BOOLEAN, .about = "You may change or remove it." },
        { "has_credentials", FIELD_BOOLEAN, .about = "It has some for everyone who may use it." },
        { "has_own_credentials", FIELD_BOOLEAN, .about = "You have given yours, to use instead." },
        { "protocol", FIELD_TEXT, .nullable = true,
          .about = "The version of MCP that it last spoke." },
        { "tool_count", FIELD_INTEGER, .about = "How many tools it offers you." },
        { "error", FIELD_TEXT, .nullable = true,
          .about = "Why its tools could not be listed for you." },
        CREATED_FIELD),
};

#define INPUT_FIELDS                                                                               \
    { NAME_FIELD, .optional = true }, { URL_FIELD, .optional = true },                             \
        { COMMAND_FIELD, .optional = true }, { CREDENTIALS_FIELD, .optional = true },              \
        { SETTINGS_FIELD, .optional = true }, { NETWORK_FIELD, .optional = true },                 \
        { DESCRIPTION_FIELD, .optional = true }, { SCOPE_FIELD, .optional = true },                \
        { HINTS_FIELD, .optional = true }, { TIMEOUT_FIELD, .optional = true },                    \
    {                                                                                              \
        ENABLED_FIELD, .optional = true                                                            \
    }

static const Shape new_server = {
    .fields = FIELDS(INPUT_FIELDS, { "preset", FIELD_TEXT, .optional = true, .choices = MCP_PRESETS,
                                     .about = "Fills in whatever is not given." }),
};

static const Shape server_change = { .fields = FIELDS(INPUT_FIELDS) };

json_t *mcp_server_fetch(Request *request, GError **error)
{
    return db_query_record(request->db, SELECT_SERVERS " WHERE me.id = $1 AND s.id = $2",
                           DB_ARGS(request->user.text, request->id.text), "MCP server", error);
}

static json_t *get_to_edit(Request *request, GError **error)
{
    json_auto_t *server = mcp_server_fetch(request, error);
    if (server && !json_get_bool(server, "can_edit"))
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "Only an admin may change the team's servers.");
    return g_steal_pointer(&server);
}

static json_t *list_servers(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_SERVERS " WHERE me.id = $3 AND s.id > " SQL_AFTER_CURSOR
                                     " ORDER BY s.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

/* A server that does not answer is kept all the same, and its record says why. */
static json_t *refresh_and_show(Request *request, GError **error)
{
    json_auto_t *server = mcp_server_fetch(request, error);
    if (!json_get_bool(server, "enabled"))
        return g_steal_pointer(&server);
    mcp_refresh(request->db, request->id.text, request->user.text, NULL, NULL);
    return mcp_server_fetch(request, error);
}

static bool apply_input(const Request *request, json_t *server, GError **error)
{
    const char *scope = request_text(request, "scope");
    if (scope && !json_has_text(server, "scope", scope) &&
        (request->access < ACCESS_ADMIN || !json_has_text(server, "owner_id", request->user.text)))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Only an admin may choose the scope, and only of a server that they added.");

    const char *url = request_text(request, "url");
    if (url && !json_has_text(server, "url", url))
        json_object_set_new(server, "public_only", json_boolean(request->access < ACCESS_ADMIN));
    /* Giving one way to reach it gives up the other. */
    if (url || json_array_size(json_object_get(request->input, "command")) > 0)
        json_object_del(server, url ? "command" : "url");
    json_object_update(server, request->input);
    return true;
}

static bool store_new(Db *db, void *data, GError **error)
{
    const Request *request = data;
    json_auto_t *server = mcp_preset(request_text(request, "preset"));
    json_object_update_new(server, json_pack("{s:s, s:s, s:s}", "id", request->id.text, "owner_id",
                                             request->user.text, "scope", "private"));
    return apply_input(request, server, error) && mcp_server_save(db, server, error);
}

static json_t *create_server(Request *request, GError **error)
{
    g_autoptr(Seat) seat = seat_take(request->user.text, error);
    request->id = id_new();
    return seat && db_transact(request->db, store_new, request, error)
               ? refresh_and_show(request, error)
               : NULL;
}

typedef struct {
    Request *request;
    bool restarts;
} Change;

static bool store_change(Db *db, void *data, GError **error)
{
    Change *change = data;
    Request *request = change->request;
    json_auto_t *old = mcp_server_load(db, request->id.text, error);
    json_auto_t *permitted = old ? get_to_edit(request, error) : NULL;
    json_auto_t *server = json_copy(old);
    if (!permitted || !apply_input(request, server, error))
        return false;

    /* Otherwise whoever borrows a login could have them sent to themselves. */
    bool has_moved = mcp_server_has_moved(old, server);
    bool gives_credentials = json_object_get(request->input, "credentials") != NULL;
    if (has_moved && !gives_credentials && json_get_bool(permitted, "has_credentials"))
        return fail(error, APP_ERROR_INVALID,
                    "To change url, command, settings or network, give credentials again.");
    if (!has_moved)
        json_object_update_missing(json_object_get(server, "credentials"),
                                   json_object_get(old, "credentials"));
    change->restarts = has_moved || gives_credentials ||
                       json_get_bool(old, "enabled") != json_get_bool(server, "enabled");
    return mcp_server_save(db, server, error);
}

static json_t *update_server(Request *request, GError **error)
{
    /* A server that hangs can always be turned off. */
    const json_t *enabled = json_object_get(request->input, "enabled");
    bool may_wait = !json_is_false(enabled);
    g_autoptr(Seat) seat = may_wait ? seat_take(request->user.text, error) : NULL;
    if (may_wait && !seat)
        return NULL;

    Change change = { .request = request };
    json_auto_t *old = get_to_edit(request, error);
    if (!old || !db_transact(request->db, store_change, &change, error))
        return NULL;
    if (!change.restarts)
        return mcp_server_fetch(request, error);
    if (!json_get_text(old, "url"))
        mcp_server_stop(request->id.text);
    return refresh_and_show(request, error);
}

static json_t *delete_server(Request *request, GError **error)
{
    json_auto_t *server = get_to_edit(request, error);
    if (!server || !mcp_server_delete(request->db, request->id.text, error))
        return NULL;
    if (!json_get_text(server, "url"))
        mcp_server_stop(request->id.text);
    return json_null();
}

/* Other credentials get a new connection, and so a new folder: what one set has left there must not
 * run with another. */
static bool store_credentials(Db *db, void *data, GError **error)
{
    Request *request = data;
    db_defer(db, "SELECT FROM mcp_servers WHERE id = $1 FOR SHARE", DB_ARGS(request->id.text),
             NULL);
    json_auto_t *server = mcp_server_fetch(request, error);
    Id id = id_new();
    g_autofree char *sealed = NULL;
    if (!server || !mcp_credentials_seal(server, json_object_get(request->input, "credentials"),
                                         id.text, &sealed, error))
        return false;
    db_defer(
        db,
        "DELETE FROM mcp_connections WHERE server_id = $1 AND owner_id = $2 AND chat_id IS NULL",
        DB_ARGS(request->id.text, request->user.text), NULL);
    db_defer(db,
             "INSERT INTO mcp_connections (id, server_id, owner_id, sealed_credentials)"
             " VALUES ($1, $2, $3, $4) ON CONFLICT (server_id, owner_id, chat_id)"
             " DO UPDATE SET id = $1, sealed_credentials = $4",
             DB_ARGS(id.text, request->id.text, request->user.text, sealed), NULL);
    return true;
}

static json_t *set_credentials(Request *request, GError **error)
{
    g_autoptr(Seat) seat = seat_take(request->user.text, error);
    return seat && db_transact(request->db, store_credentials, request, error)
               ? refresh_and_show(request, error)
               : NULL;
}

const Operation mcp_server_operations[] = {
    { "POST", "/api/mcp-servers", "mcp-servers create", ACCESS_MEMBER, create_server,
      "Add an MCP server, and list its tools", .body = &new_server, .output = &server_shape,
      .status = 201 },
    { "GET", "/api/mcp-servers", "mcp-servers list", ACCESS_VIEWER, list_servers,
      "List your MCP servers and the team's", .query = &page_query, .output = &server_shape,
      .list = true },
    { "GET", "/api/mcp-servers/{id}", "mcp-servers get", ACCESS_VIEWER, mcp_server_fetch,
      "Show an MCP server", .output = &server_shape },
    { "PATCH", "/api/mcp-servers/{id}", "mcp-servers update", ACCESS_MEMBER, update_server,
      "Change an MCP server. Credentials that are not named are kept, unless it moves",
      .body = &server_change, .output = &server_shape },
    { "DELETE", "/api/mcp-servers/{id}", "mcp-servers delete", ACCESS_MEMBER, delete_server,
      .summary = "Remove an MCP server, with everyone's credentials for it" },
    { "POST", "/api/mcp-servers/{id}/credentials", "mcp-servers credentials", ACCESS_MEMBER,
      set_credentials,
      "Replace your own credentials for a server; with none, you use the common ones",
      .body = SHAPE({ CREDENTIALS_FIELD, .fallback = "{}" }), .output = &server_shape },
    { 0 },
};
