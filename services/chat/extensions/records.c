#include "services/chat/extensions/records.h"

#include "common/api/page.h"
#include "services/chat/extensions/fields.h"
#include "services/chat/extensions/manifest.h"
#include "services/chat/mcp/servers.h"

#define SELECT_VISIBLE(person, is_admin)                                                           \
    "SELECT id, s.owner_id, s.scope, s.name, e.manifest->>'version' AS version, s.enabled,"        \
    " e.failure, e.digest, e.manifest, s.created_at, id AS _cursor,"                               \
    " s.scope = 'private' OR " is_admin " AS may_change, array_to_json(array(SELECT own_name"      \
    "  FROM mcp_tools WHERE server_id = s.id AND connection_id IS NULL ORDER BY 1)) AS tools"      \
    " FROM extensions e JOIN mcp_servers s USING (id)"                                             \
    " WHERE (s.scope = 'team' OR s.owner_id = " person ")"

static const char record_sql[] = SELECT_VISIBLE("$2", "$3") " AND id = $1";
static const char page_sql[] =
    SELECT_VISIBLE("$3", "$4") " AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2";

const Shape extension_shape = {
    .name = "Extension",
    .columns = "id name version scope enabled",
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, { SCOPE_FIELD },
        { "name", FIELD_TEXT, .about = "From its manifest." },
        { "version", FIELD_TEXT, .about = "From its manifest." },
        { "enabled", FIELD_BOOLEAN, .about = "It is turned on." },
        { "failure", FIELD_TEXT, .nullable = true, .about = "Why Covey turned it off." },
        { DIGEST_FIELD }, { ASKS_FIELD },
        { "tools", FIELD_TEXT, .list = true, .about = "Its tools, by its own names for them." },
        { "values", FIELD_ANY, .map = true,
          .about = "Its fields that are set, a secret's as null. Empty unless you may change it." },
        { "may_change", FIELD_BOOLEAN, .about = "You may change, upgrade and delete it." },
        { "manifest", FIELD_RECORD, .shape = &manifest_shape, .about = "Its extension.json." },
        CREATED_FIELD),
};

static bool complete(Db *db, json_t *record, GError **error)
{
    json_auto_t *server = json_get_bool(record, "may_change")
                              ? mcp_server_load(db, json_get_text(record, "id"), error)
                              : json_object();
    json_object_set_new(record, "values", fields_shown(server));
    json_object_set_new(record, "asks", manifest_asks(json_object_get(record, "manifest")));
    return server != NULL;
}

json_t *extension_record(Request *request, const char *id, GError **error)
{
    json_auto_t *record =
        db_query_record(request->db, record_sql,
                        DB_ARGS(id, request->user.text, DB_BOOL(request->access == ACCESS_ADMIN)),
                        "extension", error);
    return record && complete(request->db, record, error) ? g_steal_pointer(&record) : NULL;
}

json_t *extension_records(Request *request, GError **error)
{
    json_auto_t *page = page_fetch_records(
        request, page_sql,
        DB_ARGS(PAGE_VALUES(request), request->user.text, DB_BOOL(request->access == ACCESS_ADMIN)),
        error);
    const json_t *records = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!complete(request->db, json_array_get(records, i), error))
            return NULL;
    return g_steal_pointer(&page);
}
