#include "services/chat/mcp/catalogue.h"

#include "common/secret.h"
#include "common/text.h"

/* With the prefix and the longest server's name, a tool's name stays within use_tool's limit. */
enum {
    NAME_CHARS = 60,
    HASH_CHARS = 6,
    MAX_OWN_NAME_BYTES = 500,
    DESCRIPTION_BYTES = 4000,
    MAX_SCHEMA_BYTES = 100 * 1000,
};

/* A name that had to be changed ends in a hash, which keeps it apart from others. */
static char *agents_name(const char *own_name)
{
    g_autofree char *name = g_strcanon(g_strndup(own_name, NAME_CHARS),
                                       G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.", '_');
    if (g_str_equal(name, own_name))
        return g_steal_pointer(&name);
    g_autofree char *hash = secret_hash(own_name);
    return g_strdup_printf("%.*s_%.*s", NAME_CHARS - HASH_CHARS - 1, name, HASH_CHARS, hash);
}

static json_t *make_row(const json_t *tool)
{
    const char *own_name = json_get_text(tool, "name");
    json_t *schema = json_object_get(tool, "inputSchema");
    if (text_is_blank(own_name) || strlen(own_name) > MAX_OWN_NAME_BYTES ||
        g_str_has_prefix(own_name, MCP_HOOK_PREFIX) ||
        json_dumpb(schema, NULL, 0, JSON_COMPACT) > MAX_SCHEMA_BYTES)
        return NULL;

    g_autofree char *name = agents_name(own_name);
    const char *about = json_get_text(tool, "description") ?: json_get_text(tool, "title") ?: "";
    return json_pack("{s:s, s:s, s:s%, s:o, s:b}", "name", name, "own_name", own_name,
                     "description", about, text_fit(about, DESCRIPTION_BYTES), "parameters",
                     json_is_object(schema) ? json_incref(schema) : json_object(), "read_only",
                     json_get_bool(json_object_get(tool, "annotations"), "readOnlyHint"));
}

void mcp_catalogue_store(Db *db, const char *server_id, const char *connection_id,
                         const json_t *tools)
{
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(tools); i++)
        json_array_append_new(rows, make_row(json_array_get(tools, i)));
    g_autofree char *text = json_format(rows);

    db_defer(db,
             "WITH k AS (UPDATE mcp_connections SET listed_at = now() WHERE id = $2)"
             " UPDATE mcp_servers SET listed_at = now() WHERE id = $1 AND $2 IS NULL",
             DB_ARGS(server_id, connection_id), NULL);
    db_defer(db,
             "DELETE FROM mcp_tools WHERE server_id = $1 AND connection_id IS NOT DISTINCT FROM $2",
             DB_ARGS(server_id, connection_id), NULL);
    db_defer(
        db,
        "INSERT INTO mcp_tools SELECT $1, $2, name, own_name, description, parameters, read_only"
        " FROM json_populate_recordset(NULL::mcp_tools, $3) ON CONFLICT DO NOTHING",
        DB_ARGS(server_id, connection_id, text), NULL);
}
