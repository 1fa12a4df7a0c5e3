#include "services/chat/extensions/health.h"

#include "common/db/rows.h"
#include "common/notification.h"
#include "services/chat/extensions/installed.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/servers.h"

typedef struct {
    const char *id;
    const char *tool;
    const char *person_id;
    bool turned_off;
} Failure;

/* What it said is not kept: for a team's extension, it may quote someone else's chat. And
 * there only an admin's call counts, or a member could rid everyone of its hooks by crashing it. */
static bool count_failure(Db *db, void *data, GError **error)
{
    Failure *failure = data;
    g_autoptr(Installed) installed = installed_lock(db, failure->id, error);
    if (!installed || !json_get_bool(installed->server, "enabled"))
        return installed != NULL;
    g_autoptr(PGresult) rows = db_query(
        db,
        "UPDATE extensions SET failures = failures || jsonb_build_object($2::text,"
        " coalesce((failures->>$2)::integer, 0) + 1) WHERE id = $1 AND ($3 OR is_admin($4))"
        " RETURNING failures->>$2 AS count",
        DB_ARGS(failure->id, failure->tool,
                DB_BOOL(!json_has_text(installed->server, "scope", "team")), failure->person_id),
        error);
    if (PQntuples(rows) == 0 || row_int(rows, 0, "count") < MAX_FAILURES)
        return rows != NULL;

    g_autofree char *why =
        g_strdup_printf("Covey turned off the extension %s, because %s failed %d times in a row.",
                        json_get_text(installed->server, "name"), failure->tool, MAX_FAILURES);
    failure->turned_off = true;
    return installed_switch(db, installed, false, why, error) &&
           notification_add(db, json_get_text(installed->server, "owner_id"), why, "/extensions",
                            error);
}

void health_note(Db *db, const McpCall *call, const GError *cause)
{
    const char *id = call->server_id;
    Failure failure = { id, call->tool, call->person_id, false };
    g_autoptr(GError) error = NULL;
    if (!cause)
        db_exec(db,
                "UPDATE extensions SET failures = failures - $2 WHERE id = $1 AND failures ? $2",
                DB_ARGS(id, call->tool), &error);
    else if (error_is(cause, APP_ERROR_UPSTREAM) &&
             db_transact(db, count_failure, &failure, &error) && failure.turned_off)
        mcp_server_stop(id);
    if (error && !error_is(error, APP_ERROR_NOT_FOUND))
        g_warning("noting an extension's health: %s", error->message);
}
