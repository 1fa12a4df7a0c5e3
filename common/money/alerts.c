#include "common/money/alerts.h"

#include "common/notification.h"

#define STANDING_COLUMNS                                                                           \
    "CASE b.period WHEN 'day' THEN 'daily' WHEN 'total' THEN 'total' ELSE b.period || 'ly' END"    \
    "  AS how_often, b.unit, b.cap, b.mission_id, b.is_default, spent_now(b) AS spent,"            \
    " coalesce(to_char(resets_at(b), '\" It resets at \"YYYY-MM-DD HH24:MI \"UTC.\"'), '') AS resets"

/* A row `u` for each person to tell of budget b: whoever set it, and whoever it is about or, for
 * the team's, the admins. */
#define JOIN_THOSE_CONCERNED                                                                       \
    " JOIN users u ON u.deactivated_at IS NULL AND (u.id IN (b.owner_id, b.user_id,"               \
    "  (SELECT owner_id FROM agents WHERE id = b.agent_id),"                                       \
    "  (SELECT owner_id FROM projects WHERE id = b.project_id))"                                   \
    "  OR (u.role = 'admin' AND num_nonnulls(b.user_id, b.agent_id, b.project_id, b.mission_id) = 0))"

/* These two are for the caller to free. */
static char *format_amount(const PGresult *rows, int row, int64_t amount)
{
    return g_str_equal(row_text(rows, row, "unit"), "usd")
               ? money_format(amount)
               : g_strdup_printf("%" G_GINT64_FORMAT " tokens", amount);
}

/* "daily budget of $5.00 for the team". */
static char *name_budget(const PGresult *rows, int row)
{
    g_autofree char *cap = format_amount(rows, row, row_int(rows, row, "cap"));
    return g_strdup_printf("%s budget of %s for %s", row_text(rows, row, "how_often"), cap,
                           row_text(rows, row, "subject"));
}

static PGresult *read_standing(Db *db, const char *budget_id, const Charge *charge, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT " STANDING_COLUMNS
                 ", by_admin, budget_subject(b, $2) AS subject FROM budgets b WHERE id = $1",
                 DB_ARGS(budget_id, charge->user_id), error);
    if (rows && PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_OVER_BUDGET,
                         "A budget that has just been removed was in the way. Try again.");
    return g_steal_pointer(&rows);
}

/* This is how its service tells this from any other failure. */
static bool note_missions_refusal(Db *db, const char *budget_id, GError **error)
{
    return db_exec(db, "UPDATE budgets SET refused = true WHERE id = $1", DB_ARGS(budget_id),
                   error);
}

/* A cap begins to refuse well before 100%, since a call reserves more than it will cost. Whoever
 * was refused has the error. */
static bool tell_of_refusal(Db *db, void *budget_and_person, GError **error)
{
    const char **ids = budget_and_person;
    g_autoptr(PGresult) rows =
        db_query(db,
                 "WITH first AS (UPDATE budgets SET told_in = period_began(period)"
                 "  WHERE id = $1 AND told_in < period_began(period) RETURNING id)"
                 " SELECT u.id AS user_id, budget_subject(b, u.id) AS subject, " STANDING_COLUMNS
                 " FROM first JOIN budgets b USING (id)" JOIN_THOSE_CONCERNED " WHERE u.id <> $2",
                 DB_ARGS(ids[0], ids[1]), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_autofree char *budget = name_budget(rows, row);
        g_autofree char *spent = format_amount(rows, row, row_int(rows, row, "spent"));
        g_autofree char *text =
            g_strdup_printf("The %s has begun to refuse model calls: %s is spent.%s", budget, spent,
                            row_text(rows, row, "resets"));
        if (!notification_add(db, row_text(rows, row, "user_id"), text, "/budgets", error))
            return false;
    }
    return rows != NULL;
}

void alerts_explain_refusal(Db *db, const char *budget_id, const Charge *charge, int64_t needed,
                            GError **error)
{
    g_autoptr(PGresult) rows = read_standing(db, budget_id, charge, error);
    if (!rows)
        return;

    g_autofree char *budget = name_budget(rows, 0);
    if (!charge->prices.known && row_bool(rows, 0, "is_default")) {
        if (note_missions_refusal(db, budget_id, error))
            fail(error, APP_ERROR_MISSION_SPENT,
                 "The %s is used up, counting %s at a presumed price, since it has none. Give it "
                 "its prices under Providers, and then raise the cap.",
                 budget, charge->model);
        return;
    }
    if (!charge->prices.known && g_str_equal(row_text(rows, 0, "unit"), "usd")) {
        fail(error, APP_ERROR_UNPRICED,
             "%s has no known price, so it cannot run under the %s. Give it an input and an output "
             "price on its provider's page, under Providers.",
             charge->model, budget);
        return;
    }
    g_autofree char *left =
        format_amount(rows, 0, MAX(row_int(rows, 0, "cap") - row_int(rows, 0, "spent"), 0));
    g_autofree char *wanted = format_amount(rows, 0, needed);
    if (row_text(rows, 0, "mission_id")) {
        if (note_missions_refusal(db, budget_id, error))
            fail(error, APP_ERROR_MISSION_SPENT,
                 "The %s has %s left, and the next model call must reserve at least %s.", budget,
                 left, wanted);
        return;
    }
    if (!db_transact(db, tell_of_refusal, (const char *[]){ budget_id, charge->user_id }, error))
        return;
    fail(error, APP_ERROR_OVER_BUDGET,
         "The %s has %s left, and the next model call must reserve at least %s.%s "
         "Until then, %s can raise it under Budgets.",
         budget, left, wanted, row_text(rows, 0, "resets"),
         row_bool(rows, 0, "by_admin") ? "an admin" : "whoever set it");
}

void alerts_explain_wait(Db *db, const char *budget_id, const Charge *charge, GError **error)
{
    g_autoptr(PGresult) rows = read_standing(db, budget_id, charge, error);
    g_autofree char *budget = rows ? name_budget(rows, 0) : NULL;
    if (budget)
        fail(error, APP_ERROR_OVER_BUDGET,
             "Other calls in progress have reserved what is left of the %s.", budget);
}

void alerts_explain_unmetered(Db *db, const char *budget_id, const Charge *charge, GError **error)
{
    g_autoptr(PGresult) rows = read_standing(db, budget_id, charge, error);
    g_autofree char *budget = rows ? name_budget(rows, 0) : NULL;
    if (budget)
        fail(error, APP_ERROR_OVER_BUDGET,
             "A subscription login cannot be metered, so it cannot run under the %s. Give the "
             "agent a coding agent that has an API key.",
             budget);
}

static const char warn_sql[] =
    "WITH raised AS (UPDATE budgets SET warned = warning_level(spent, cap) WHERE id IN ("
    "  SELECT id FROM budgets WHERE id = ANY ($1) AND warning_level(spent, cap) > warned"
    "  ORDER BY id FOR NO KEY UPDATE) RETURNING id, warned)"
    " SELECT u.id AS user_id, raised.warned, budget_subject(b, u.id) AS subject,"
    " CASE WHEN b.is_default AND EXISTS (SELECT FROM ledger WHERE mission_id = b.mission_id AND unpriced)"
    "  THEN ', counting a model with no price at a presumed one' ELSE '' END AS proviso, " STANDING_COLUMNS
    " FROM raised JOIN budgets b USING (id)" JOIN_THOSE_CONCERNED;

static bool warn(Db *db, void *ids, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, warn_sql, DB_ARGS(ids), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_autofree char *budget = name_budget(rows, row);
        g_autofree char *spent = format_amount(rows, row, row_int(rows, row, "spent"));
        const char *mission_id = row_text(rows, row, "mission_id");
        g_autofree char *page =
            g_strconcat(mission_id ? "/missions/" : "/budgets", mission_id, NULL);
        g_autofree char *text = g_strdup_printf(
            "The %s has reached %s%%: %s is spent%s.%s", budget, row_text(rows, row, "warned"),
            spent, row_text(rows, row, "proviso"), row_text(rows, row, "resets"));
        if (!notification_add(db, row_text(rows, row, "user_id"), text, page, error))
            return false;
    }
    return rows != NULL;
}

void alerts_warn(Db *db, const char *ids)
{
    g_autoptr(GError) error = NULL;
    if (!db_transact(db, warn, (void *)ids, &error))
        g_warning("cannot warn of a budget: %s", error->message);
}
