#include "services/chat/mcp/link.h"

#include "common/secret.h"
#include "services/chat/mcp/servers.h"

/* A shorter value would be found in ordinary text. */
enum { MIN_SECRET_BYTES = 8 };

/* Of "Bearer TOKEN", a server may repeat the token alone. */
void link_hide(McpLink *link, const char *name, const char *value)
{
    const char *space = strrchr(value, ' ');
    if (space && json_get_text(link->server, "url") && strlen(space + 1) >= MIN_SECRET_BYTES)
        value = space + 1;
    if (strlen(value) >= MIN_SECRET_BYTES)
        scrubber_add(link->scrubber, name, value);
}

void link_scrub(const McpLink *link, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        link_scrub(link, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        link_scrub(link, json_object_iter_value(at));
    if (json_string_length(value) < MIN_SECRET_BYTES)
        return;
    g_autoptr(GString) text = g_string_new(json_string_value(value));
    scrubber_apply(link->scrubber, text);
    json_string_setn_nocheck(value, text->str, text->len);
}

void link_scrub_error(const McpLink *link, GError *error)
{
    GString *text = g_string_new(error->message);
    scrubber_apply(link->scrubber, text);
    g_free(error->message);
    error->message = g_string_free(text, false);
}

McpLink *link_new(Db *db, const json_t *server, const char *person_id, Cancel *cancel)
{
    int64_t seconds = json_get_int(server, "timeout_seconds") ?: MCP_DEFAULT_SECONDS;
    McpLink *link = g_new(McpLink, 1);
    *link = (McpLink){
        .db = db,
        .cancel = cancel ? cancel : &link->own_cancel,
        .deadline = time_after_ms(seconds * 1000),
        .person_id = person_id,
        .id = id_new(),
        .server = json_incref((json_t *)server),
        .scrubber = scrubber_new(),
    };
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(server, "credentials"), name, value)
        link_hide(link, name, json_string_value(value) ?: "");
    return link;
}

/* One statement reads the address and the credentials, so they always belong together. */
static PGresult *read_connection(Db *db, const char *server_id, const char *person_id,
                                 const char *chat_id, GError **error)
{
    static const char select_sql[] =
        "SELECT " MCP_SERVER_COLUMNS ", k.id AS _id, k.sealed_credentials AS _own_sealed,"
        " coalesce(k.protocol, (SELECT max(protocol) FROM mcp_connections" /* a command's era is
                                                                              everyone's */
        "  WHERE server_id = s.id AND s.url IS NULL)) AS _protocol,"
        " k.session AS _session, s.scope = 'private' OR is_admin($2) AS _manages"
        " FROM mcp_servers s LEFT JOIN mcp_connections k"
        "  ON k.server_id = s.id AND k.owner_id = $2 AND k.chat_id IS NOT DISTINCT FROM $3::uuid"
        " WHERE s.id = $1 AND (s.scope = 'team' OR (s.owner_id = $2 AND $3 IS NULL))";
    const DbArgs args = DB_ARGS(server_id, person_id, chat_id);
    g_autoptr(PGresult) rows = db_query_one(db, select_sql, args, "MCP server", error);
    if (!rows || row_text(rows, 0, "_id"))
        return g_steal_pointer(&rows);

    Id id = id_new();
    if (!db_exec(db,
                 "INSERT INTO mcp_connections (id, server_id, owner_id, chat_id)"
                 " SELECT $4, id, $2, $3 FROM mcp_servers WHERE id = $1 ON CONFLICT DO NOTHING",
                 DB_ARGS(server_id, person_id, chat_id, id.text), error))
        return NULL;
    g_autoptr(PGresult) again = db_query_one(db, select_sql, args, "MCP server", error);
    if (again && !row_text(again, 0, "_id"))
        return fail_null(error, APP_ERROR_CONFLICT, "The server has just been changed. Try again.");
    return g_steal_pointer(&again);
}

/* A person's own replace the common ones. Together, theirs could send the others elsewhere. */
static json_t *open_credentials(const PGresult *row, GError **error)
{
    const char *own = row_text(row, 0, "_own_sealed");
    const char *sealed = own ? own : row_text(row, 0, "_sealed");
    if (!sealed)
        return json_object();
    json_t *credentials = secret_open_json(sealed, row_text(row, 0, own ? "_id" : "id"));
    if (!credentials)
        fail(
            error, APP_ERROR_CONFLICT,
            "The server's credentials were lost with a master key or a restore. Enter them again.");
    return credentials;
}

McpLink *link_open(Db *db, const char *server_id, const char *person_id, const char *shared_chat_id,
                   Cancel *cancel, GError **error)
{
    g_autoptr(PGresult) row = read_connection(db, server_id, person_id, shared_chat_id, error);
    json_t *credentials = row ? open_credentials(row, error) : NULL;
    if (!credentials)
        return NULL;
    json_auto_t *server = row_json(row, 0);
    json_object_set_new(server, "credentials", credentials);

    McpLink *link = link_new(db, server, person_id, cancel);
    link->id = id_from(row_text(row, 0, "_id"));
    link->is_shared = shared_chat_id != NULL;
    link->is_personal = row_text(row, 0, "_own_sealed") != NULL;
    link->speaks_for_all = row_bool(row, 0, "_manages");
    link->protocol = g_strdup(row_text(row, 0, "_protocol"));
    link->session = g_strdup(row_text(row, 0, "_session"));
    link->row = g_steal_pointer(&row);
    return link;
}

void link_close(McpLink *link)
{
    if (link->row && (g_strcmp0(link->protocol, row_text(link->row, 0, "_protocol")) != 0 ||
                      g_strcmp0(link->session, row_text(link->row, 0, "_session")) != 0))
        db_exec(link->db, "UPDATE mcp_connections SET protocol = $2, session = $3 WHERE id = $1",
                DB_ARGS(link->id.text, link->protocol, link->session), NULL);
    PQclear(link->row);
    json_decref(link->server);
    g_free(link->protocol);
    g_free(link->session);
    scrubber_free(link->scrubber);
    cancel_clear(&link->own_cancel);
    g_free(link);
}
