/* manage.c - Listing, changing and removing the extensions that are installed. */
#include "common/api/page.h"
#include "services/chat/extensions/fields.h"
#include "services/chat/extensions/installed.h"
#include "services/chat/extensions/records.h"
#include "services/chat/mcp/servers.h"
#include "services/chat/operations.h"

static json_t *get_extension(Request *request, GError **error)
{
    return extension_record(request, request->id.text, error);
}

static bool change(Db *db, void *data, GError **error)
{
    const Request *request = data;
    g_autoptr(Installed) installed = installed_find(request, INSTALLED_TO_CHANGE, error);
    if (!installed)
        return false;
    const json_t *given = json_object_get(request->input, "fields");
    const json_t *enabled =
        json_object_get(request->input, "enabled") ?: json_object_get(installed->server, "enabled");
    return (!given || fields_apply(installed->server, installed->manifest, given, error)) &&
           installed_switch(db, installed, json_is_true(enabled), NULL, error);
}

static json_t *update_extension(Request *request, GError **error)
{
    if (!db_transact(request->db, change, request, error))
        return NULL;
    mcp_server_stop(request->id.text);
    return get_extension(request, error);
}

static json_t *delete_extension(Request *request, GError **error)
{
    g_autoptr(Installed) installed = installed_find(request, INSTALLED_TO_CHANGE, error);
    if (!installed || !mcp_server_delete(request->db, request->id.text, error))
        return NULL;
    mcp_server_stop(request->id.text);
    return json_null();
}

const Operation extension_operations[] = {
    { "GET", "/api/extensions", "extensions list", ACCESS_VIEWER, extension_records,
      "List your extensions and the team's", .query = &page_query, .output = &extension_shape,
      .list = true },
    { "GET", "/api/extensions/{id}", "extensions get", ACCESS_VIEWER, get_extension,
      "Show an extension, and what it may do", .output = &extension_shape },
    { "PATCH", "/api/extensions/{id}", "extensions update", ACCESS_MEMBER, update_extension,
      "Turn an extension on or off, or change its fields",
      .body = SHAPE({ "enabled", FIELD_BOOLEAN, .about = "It is turned on." }, { VALUES_FIELD }),
      .output = &extension_shape },
    { "DELETE", "/api/extensions/{id}", "extensions delete", ACCESS_MEMBER, delete_extension,
      .summary = "Remove an extension, with its skills, fields and files" },
    { 0 },
};
