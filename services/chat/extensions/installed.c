#include "services/chat/extensions/installed.h"

#include "services/chat/extensions/package.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/servers.h"

static Installed *load(Db *db, const char *sql, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(db, sql, DB_ARGS(id), "extension", error);
    json_t *server = rows ? mcp_server_load(db, id, error) : NULL;
    if (!server)
        return NULL;
    Installed *installed = g_new(Installed, 1);
    *installed =
        (Installed){ server, row_value(rows, 0, "manifest"), row_text(rows, 0, "failure") != NULL };
    return installed;
}

Installed *installed_lock(Db *db, const char *id, GError **error)
{
    return load(db, "SELECT manifest, failure FROM extensions WHERE id = $1 FOR NO KEY UPDATE", id,
                error);
}

Installed *installed_find(const Request *request, InstalledNeed need, GError **error)
{
    const char *id = request->id.text;
    g_autoptr(Installed) installed =
        need == INSTALLED_TO_CHANGE
            ? installed_lock(request->db, id, error)
            : load(request->db, "SELECT manifest, failure FROM extensions WHERE id = $1", id,
                   error);
    if (!installed)
        return NULL;

    const json_t *server = installed->server;
    bool is_teams = json_has_text(server, "scope", "team");
    if (!is_teams && !json_has_text(server, "owner_id", request->user.text))
        return fail_null(error, APP_ERROR_NOT_FOUND, "No such extension.");
    if (need == INSTALLED_TO_CHANGE && is_teams && request->access < ACCESS_ADMIN)
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "Only an admin may change the team's extensions.");
    if (need == INSTALLED_TO_USE && !json_get_bool(server, "enabled"))
        return fail_null(error, APP_ERROR_CONFLICT, "That extension is turned off.");
    return g_steal_pointer(&installed);
}

bool installed_save(Db *db, const Installed *installed, const json_t *tools, GError **error)
{
    const char *id = json_get_text(installed->server, "id");
    if (!mcp_server_save(db, installed->server, error))
        return false;
    mcp_catalogue_store(db, id, NULL, tools);
    g_autofree char *manifest = json_format(installed->manifest);
    db_defer(db,
             "INSERT INTO extensions (id, manifest, digest) VALUES ($1, $2, $3) ON CONFLICT (id)"
             " DO UPDATE SET manifest = $2, digest = $3, failures = '{}', failure = NULL",
             DB_ARGS(id, manifest, json_get_text(installed->server, "bundle")), NULL);
    return package_place_skills(db, installed->server, error);
}

bool installed_switch(Db *db, Installed *installed, bool enabled, const char *failure,
                      GError **error)
{
    json_t *server = installed->server;
    bool was_enabled = json_get_bool(server, "enabled");
    json_object_set_new(server, "enabled", json_boolean(enabled));
    if (!mcp_server_save(db, server, error))
        return false;
    if (enabled == was_enabled)
        return true;
    db_defer(db, "UPDATE extensions SET failures = '{}', failure = $2 WHERE id = $1",
             DB_ARGS(json_get_text(server, "id"), failure), NULL);
    return package_place_skills(db, server, error);
}

void installed_free(Installed *installed)
{
    json_decref(installed->server);
    json_decref(installed->manifest);
    g_free(installed);
}
