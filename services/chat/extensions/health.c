#include "services/chat/extensions/health.h"

#include "common/notification.h"
#include "services/chat/extensions/installed.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/servers.h"

typedef struct {
    const char *id;
    const char *tool;
    bool turned_off;
} Failure;

/* Anyone can make a tool fail with odd arguments, which must not rid them of the team's hooks. */
static bool counts(const Installed *installed, const char *tool)
{
    bool guards_team = json_has_text(installed->server, "scope", "team") &&
                       json_array_size(json_object_get(installed->manifest, "hooks")) > 0;
    return json_get_bool(installed->server, "enabled") &&
           (!guards_team || g_str_has_prefix(tool, MCP_HOOK_PREFIX));
}

/* What it said is not kept: for a team's extension, it may quote someone else's chat. */
static bool count_failure(Db *db, void *data, GError **error)
{
    Failure *failure = data;
    g_autoptr(Installed) installed = installed_lock(db, failure->id, error);
    if (!installed || !counts(installed, failure->tool))
        return installed != NULL;
    g_autoptr(PGresult) rows = db_query(
        db,
        "UPDATE extensions SET failures = failures || jsonb_build_object($2::text,"
        " coalesce((failures->>$2)::integer, 0) + 1) WHERE id = $1 RETURNING failures->>$2 AS count",
        DB_ARGS(failure->id, failure->tool), error);
    if (!rows || row_int(rows, 0, "count") < MAX_FAILURES)
        return rows != NULL;

    g_autofree char *why =
        g_strdup_printf("Covey turned off the extension %s, because %s failed %d times in a row.",
                        json_get_text(installed->server, "name"), failure->tool, MAX_FAILURES);
    failure->turned_off = true;
    return installed_switch(db, installed, false, why, error) &&
           notification_add(db, json_get_text(installed->server, "owner_id"), why, "/extensions",
                            error);
}

void health_note(Db *db, const char *id, const char *tool, const GError *cause)
{
    Failure failure = { id, tool, false };
    g_autoptr(GError) error = NULL;
    if (!cause)
        db_exec(db,
                "UPDATE extensions SET failures = failures - $2 WHERE id = $1 AND failures ? $2",
                DB_ARGS(id, tool), &error);
    else if (error_is(cause, APP_ERROR_UPSTREAM) &&
             db_transact(db, count_failure, &failure, &error) && failure.turned_off)
        mcp_server_stop(id);
    if (error && !error_is(error, APP_ERROR_NOT_FOUND))
        g_warning("noting an extension's health: %s", error->message);
}
