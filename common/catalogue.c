#include "common/catalogue.h"

#include "common/api/auth.h"

typedef struct {
    const char *source;
    const char *tools;
} Declaration;

static bool replace(Db *db, void *data, GError **error G_GNUC_UNUSED)
{
    const Declaration *declaration = data;
    db_defer(db, "LOCK TABLE tools IN EXCLUSIVE MODE", DB_NO_ARGS, NULL);
    db_defer(db, "DELETE FROM tools WHERE service = $1", DB_ARGS(declaration->source), NULL);
    db_defer(db,
             "INSERT INTO tools SELECT name, $1, description, parameters, effect, listed,"
             " uses_network, method, path, operation, access"
             " FROM json_populate_recordset(NULL::tools, $2)",
             DB_ARGS(declaration->source, declaration->tools), NULL);
    return true;
}

bool catalogue_declare(const char *source, const json_t *tools, GError **error)
{
    g_autoptr(Db) db = db_new();
    g_autofree char *text = json_format(tools);
    return db_transact(db, replace, &(Declaration){ source, text }, error);
}

/* One object holds the path's id and the query's or the body's fields. */
static json_t *parameters(const Operation *operation)
{
    json_t *schema = operation->body ? operation_body_schema(operation, NULL)
                                     : shape_schema(operation->query ?: &empty_shape, NULL);
    if (strchr(operation->path, '{')) {
        json_object_set_new(json_object_get(schema, "properties"), "id",
                            json_pack("{s:s, s:s}", "type", "string", "format",
                                      operation->keyed ? "id-or-key" : "uuid"));
        json_object_update_missing_new(schema, json_pack("{s:[]}", "required"));
        json_array_append_new(json_object_get(schema, "required"), json_string("id"));
    }
    return schema;
}

static json_t *describe(const Operation *operation)
{
    bool only_reads = g_str_equal(operation->method, "GET") && !operation->guarded;
    const char *write_effect = operation->notes ? "notes" : "outside";
    const char *effect = only_reads ? "reads" : write_effect;
    g_autofree char *name = g_strdelimit(g_strdup(operation->name), " -", '_');
    return json_pack("{s:s, s:s+, s:o, s:s, s:b, s:b, s:s, s:s, s:s, s:s}", "name", name,
                     "description", operation->summary, ". An operation of Covey itself.",
                     "parameters", parameters(operation), "effect", effect, "listed", false,
                     "uses_network", false, "method", operation->method, "path", operation->path,
                     "operation", operation->name, "access", auth_level_name(operation->access));
}

bool catalogue_declare_operations(const char *service, OperationTable table, GError **error)
{
    json_auto_t *tools = json_array();
    for (; *table; table++)
        for (const Operation *operation = *table; operation->method; operation++)
            if (operation->tool)
                json_array_append_new(tools, describe(operation));
    return catalogue_declare(service, tools, error);
}
