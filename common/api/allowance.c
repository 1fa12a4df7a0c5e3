#include "common/api/allowance.h"

#include "common/api/operation.h"

typedef struct {
    const char *operation;
    const char *count_sql;
    int most;
    const char *what;
    bool binds_admins;
} Allowance;

#define OWNED(table) "SELECT count(*) FROM " table " WHERE owner_id = $1"
#define UNEXPIRED " AND coalesce(expires_at > now(), true)"

static const Allowance allowances[] = {
    { "agents create", OWNED("agents"), 200, .what = "agents" },
    { "budgets create", OWNED("budgets") " AND NOT by_admin AND mission_id IS NULL", 100,
      .what = "budgets" },
    { "connectors create", OWNED("connectors") " AND kind <> 'webhook'", 50, .what = "connectors" },
    { "projects create", OWNED("projects"), 500, .what = "projects" },
    { "providers create", OWNED("providers"), 50, .what = "providers" },
    { "rooms create", OWNED("rooms"), 200, "rooms", .binds_admins = true },
    { "schedules create", OWNED("schedules") " AND status <> 'completed'", 500,
      .what = "schedules that are active or paused" },
    { "secrets create", OWNED("secrets"), 200, "secrets", .binds_admins = true },
    { "share-links create", OWNED("share_links") UNEXPIRED, 1000, .what = "share links" },
    /* Each is a row more in the outbox for every event, and a thread. */
    { "subscriptions create", OWNED("subscriptions"), 20, "subscriptions", .binds_admins = true },
    { "tokens create", OWNED("tokens") UNEXPIRED, 200, .what = "API tokens" },
    { "webhooks create", OWNED("webhooks"), 200, .what = "webhooks" },
    { "workflows create", OWNED("workflows"), 200, .what = "workflows" },
};

static const Allowance *find(const Operation *operation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(allowances); i++)
        if (g_str_equal(allowances[i].operation, operation->name))
            return &allowances[i];
    return NULL;
}

bool allowance_check(Request *request, GError **error)
{
    const Allowance *allowance = find(request->operation);
    if (!allowance || (request->access == ACCESS_ADMIN && !allowance->binds_admins))
        return true;

    g_autoptr(PGresult) rows =
        db_query(request->db, allowance->count_sql, DB_ARGS(request->user.text), error);
    if (rows && row_int(rows, 0, "count") >= allowance->most)
        return fail(error, APP_ERROR_TOO_MANY, "You may have at most %d %s. Delete one first.",
                    allowance->most, allowance->what);
    return rows != NULL;
}
