#include "services/chat/mcp/servers.h"

#include "common/sandbox/sandbox.h"
#include "common/secret.h"
#include "common/web/url.h"

enum { MAX_VALUES = 50, MAX_VALUE_BYTES = 16000, MAX_SERVERS = 100 };

#define LETTERS_AND_DIGITS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

static bool is_made_of(const char *text, const char *characters)
{
    return *text && text[strspn(text, characters)] == '\0';
}

static bool is_our_header(const char *name)
{
    static const char *const ours[] = { "accept", "connection",    "content-", "expect",
                                        "host",   "last-event-id", "mcp-",     "transfer-encoding",
                                        "upgrade" };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        if (g_str_has_suffix(ours[i], "-") ? g_str_has_prefix(lower, ours[i])
                                           : g_str_equal(lower, ours[i]))
            return true;
    return false;
}

static bool check_value(const char *name, const char *value, bool is_header, GError **error)
{
    if (!is_made_of(name, is_header ? LETTERS_AND_DIGITS "_-" : LETTERS_AND_DIGITS "_"))
        return fail(error, APP_ERROR_INVALID, "A name may hold only letters, digits and %s.",
                    is_header ? "-, as in Authorization" : "_, as in API_KEY");
    if (!value || strlen(name) + strlen(value) > MAX_VALUE_BYTES)
        return fail(error, APP_ERROR_INVALID, "%.80s must be text of at most %d bytes.", name,
                    MAX_VALUE_BYTES);
    if (is_header && is_our_header(name))
        return fail(error, APP_ERROR_INVALID, "Covey sets the header %s itself.", name);
    if (is_header && strpbrk(value, "\r\n"))
        return fail(error, APP_ERROR_INVALID, "The header %s must be on one line.", name);
    return true;
}

static bool check_values(json_t *values, bool are_headers, GError **error)
{
    if (json_object_size(values) > MAX_VALUES)
        return fail(error, APP_ERROR_INVALID, "There may be at most %d.", MAX_VALUES);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (values, name, value)
        if (!check_value(name, json_string_value(value), are_headers, error))
            return false;
    return true;
}

bool mcp_credentials_seal(const json_t *server, json_t *credentials, const char *record_id,
                          char **sealed, GError **error)
{
    /* Pasted values bring white space with them. An empty one is how a value is removed. */
    json_auto_t *clean = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (credentials, name, value) {
        g_autofree char *text = g_strstrip(g_strdup(json_string_value(value) ?: ""));
        if (*text)
            json_object_set_new(clean, name, json_string(text));
    }
    if (!check_values(clean, json_get_text(server, "url") != NULL, error)) {
        g_prefix_error(error, "credentials: ");
        return false;
    }
    *sealed = json_object_size(clean) > 0 ? secret_seal_json(clean, record_id) : NULL;
    return true;
}

json_t *mcp_server_load(Db *db, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db, "SELECT " MCP_SERVER_COLUMNS " FROM mcp_servers s WHERE id = $1 FOR NO KEY UPDATE",
        DB_ARGS(id), "MCP server", error);
    if (!rows)
        return NULL;
    json_t *server = row_json(rows, 0);
    const char *sealed = row_text(rows, 0, "_sealed");
    json_t *credentials = secret_open_json(sealed, id);
    json_object_set_new(server, "credentials", credentials ? credentials : json_object());
    return server;
}

/* Missing, null, false and empty are all the same. */
static const json_t *member_if_set(const json_t *server, const char *key)
{
    const json_t *member = json_object_get(server, key);
    bool is_set = json_is_true(member) || json_string_length(member) > 0 ||
                  json_array_size(member) > 0 || json_object_size(member) > 0;
    return is_set ? member : json_null();
}

bool mcp_server_has_moved(const json_t *old, const json_t *server)
{
    static const char *const keys[] = { "url", "command", "settings", "network" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!json_equal(member_if_set(old, keys[i]), member_if_set(server, keys[i])))
            return true;
    return false;
}

static bool check_server(const json_t *server, GError **error)
{
    const char *name = json_get_text(server, "name") ?: "";
    const char *url = json_get_text(server, "url");
    json_t *settings = json_object_get(server, "settings");
    if (!is_made_of(name, G_CSET_a_2_z G_CSET_DIGITS "-") || strlen(name) > MCP_NAME_CHARS)
        return fail(
            error, APP_ERROR_INVALID,
            "name must be 1 to %d lower-case letters, digits and hyphens, as in my-tracker.",
            MCP_NAME_CHARS);
    if ((url != NULL) == (json_array_size(json_object_get(server, "command")) > 0))
        return fail(error, APP_ERROR_INVALID, "Give either url or command.");
    if (url && json_object_size(settings) > 0)
        return fail(error, APP_ERROR_INVALID,
                    "settings are for a command. Put headers in credentials.");

    g_autoptr(GUri) parsed = url ? url_parse(url, NULL, error) : NULL;
    if (url ? parsed != NULL : check_values(settings, false, error))
        return true;
    g_prefix_error(error, url ? "url: " : "settings: ");
    return false;
}

static void forget_if_moved(Db *db, const json_t *server)
{
    const char *id = json_get_text(server, "id");
    json_auto_t *old = mcp_server_load(db, id, NULL);
    if (!old || json_get_bool(server, "is_extension") || !mcp_server_has_moved(old, server))
        return;
    db_defer(db, "DELETE FROM mcp_connections WHERE server_id = $1", DB_ARGS(id), NULL);
    db_defer(db, "DELETE FROM mcp_tools WHERE server_id = $1", DB_ARGS(id), NULL);
}

static const char upsert_sql[] =
    "INSERT INTO mcp_servers (id, owner_id, scope, name, description, url, public_only, command,"
    "  settings, bundle, network, sealed_credentials, trust_hints, timeout_seconds, enabled, is_extension)"
    " SELECT id, owner_id, scope, name, coalesce(description, ''), url, public_only IS TRUE,"
    "  CASE WHEN url IS NULL THEN command END, coalesce(settings, '{}'), bundle, network IS TRUE, $2,"
    "  trust_hints IS TRUE, coalesce(timeout_seconds, $3), enabled IS NOT FALSE, is_extension IS TRUE"
    " FROM json_populate_record(NULL::mcp_servers, $1) n"
    " WHERE (SELECT count(*) FROM mcp_servers WHERE owner_id = n.owner_id AND id <> n.id) < $4"
    " ON CONFLICT (id) DO UPDATE SET (scope, name, description, url, public_only, command, settings,"
    "  bundle, network, sealed_credentials, trust_hints, timeout_seconds, enabled) = (excluded.scope,"
    "  excluded.name, excluded.description, excluded.url, excluded.public_only, excluded.command,"
    "  excluded.settings, excluded.bundle, excluded.network, excluded.sealed_credentials,"
    "  excluded.trust_hints, excluded.timeout_seconds, excluded.enabled) RETURNING id";

bool mcp_server_save(Db *db, const json_t *server, GError **error)
{
    const char *id = json_get_text(server, "id");
    g_autofree char *sealed = NULL;
    if (!check_server(server, error) ||
        !mcp_credentials_seal(server, json_object_get(server, "credentials"), id, &sealed, error))
        return false;

    forget_if_moved(db, server);
    json_auto_t *row = json_copy((json_t *)server);
    json_object_del(row, "credentials");
    g_autofree char *text = json_format(row);
    g_autoptr(PGresult) saved =
        db_query(db, upsert_sql,
                 DB_ARGS(text, sealed, DB_INT(MCP_DEFAULT_SECONDS), DB_INT(MAX_SERVERS)), error);
    if (!saved)
        return false;
    if (PQntuples(saved) == 0)
        return fail(error, APP_ERROR_TOO_MANY,
                    "You may have %d servers and extensions. Remove one first.", MAX_SERVERS);

    db_defer(db,
             "DELETE FROM mcp_connections k USING mcp_servers s WHERE s.id = $1"
             " AND k.server_id = s.id AND s.scope = 'private' AND k.owner_id <> s.owner_id",
             DB_ARGS(id), NULL);
    /* A session may belong to the old credentials. */
    if (json_object_get(server, "credentials"))
        db_defer(db,
                 "UPDATE mcp_connections SET session = NULL, protocol = NULL"
                 " WHERE server_id = $1 AND session IS NOT NULL AND sealed_credentials IS NULL",
                 DB_ARGS(id), NULL);
    return true;
}

bool mcp_server_delete(Db *db, const char *id, GError **error)
{
    return db_write(db, "DELETE FROM mcp_servers WHERE id = $1", DB_ARGS(id), error);
}

void mcp_server_stop(const char *id)
{
    sandbox_stop_server(id, NULL);
}
