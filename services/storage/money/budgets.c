/* budgets.c - The budgets table, but for its running totals, which the ledger keeps up. */
#include "common/api/page.h"
#include "common/money/price.h"
#include "services/storage/operations.h"

#include <math.h>

enum { MAX_USD = 10 * 1000 * 1000 };

/* The reader is `users me`, who sees the budgets that their own runs could fall under. */
#define SELECT_BUDGETS                                                                                  \
    "SELECT b.id, b.owner_id, CASE WHEN b.user_id IS NOT NULL THEN 'user'"                              \
    "  WHEN b.agent_id IS NOT NULL THEN 'agent' WHEN b.project_id IS NOT NULL THEN 'project'"           \
    "  ELSE 'team' END AS scope, coalesce(b.user_id, b.agent_id, b.project_id) AS scope_id,"            \
    " budget_subject(b, me.id) AS subject, b.period, b.cap::float8 / 1e9 AS usd,"                       \
    " spent_now(b)::float8 / 1e9 AS spent_usd, b.held::float8 / 1e9 AS reserved_usd,"                   \
    " resets_at(b), me.role = 'admin' OR (me.role = 'member' AND b.owner_id = me.id"                    \
    "  AND NOT b.by_admin) AS may_change, b.created_at, b.id AS _cursor"                                \
    " FROM budgets b JOIN users me ON b.mission_id IS NULL AND (me.role = 'admin' OR me.id = b.user_id" \
    "  OR num_nonnulls(b.user_id, b.agent_id, b.project_id) = 0"                                        \
    "  OR (SELECT may(a, me.id, 'view') FROM agents a WHERE a.id = b.agent_id)"                         \
    "  OR (SELECT may(p, me.id, 'view') FROM projects p WHERE p.id = b.project_id))"

#define SCOPE_FIELD                                                                                \
    "scope", FIELD_TEXT, .choices = "team user agent project", .about = "Whose spending it caps."
#define SCOPE_ID_FIELD "scope_id", FIELD_ID, .about = "The person, agent or project."
#define PERIOD_FIELD                                                                               \
    "period", FIELD_TEXT, .choices = "hour day month", .about = "By the calendar, in UTC."
#define USD_FIELD "usd", FIELD_NUMBER, .max = MAX_USD, .about = "The cap, in US dollars."

static const Shape budget_input = {
    .fields = FIELDS({ SCOPE_FIELD }, { SCOPE_ID_FIELD, .optional = true, .nullable = true },
                     { PERIOD_FIELD }, { USD_FIELD }),
};

static const Shape budget_shape = {
    .name = "Budget",
    .columns = "id subject period usd spent_usd resets_at",
    .fields =
        FIELDS(ID_FIELD, { "owner_id", FIELD_ID, .about = "Who set it." }, { SCOPE_FIELD },
               { SCOPE_ID_FIELD, .nullable = true },
               { "subject", FIELD_TEXT, .about = "What it is for, in words." }, { PERIOD_FIELD },
               { USD_FIELD }, { "spent_usd", FIELD_NUMBER, .about = "So far in this period." },
               { "reserved_usd", FIELD_NUMBER, .about = "Held by calls in progress." },
               { "resets_at", FIELD_TIME, .about = "When the next period begins." },
               { "may_change", FIELD_BOOLEAN, .about = "Whether you may change or remove it." },
               CREATED_FIELD),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_BUDGETS " WHERE me.id = $1 AND b.id = $2",
                           DB_ARGS(request->user.text, id), "budget", error);
}

static int64_t given_cap(const Request *request)
{
    return llround(json_number_value(json_object_get(request->input, "usd")) * NANO_PER_USD);
}

static const char *scope_id_if(const Request *request, const char *scope)
{
    return json_has_text(request->input, "scope", scope) ? request_text(request, "scope_id") : NULL;
}

/* An admin may cap anything; a member, only themselves and what they own. */
static bool check_scope(Request *request, GError **error)
{
    const char *scope = request_text(request, "scope");
    bool is_admin = request->access == ACCESS_ADMIN;
    if (g_str_equal(scope, "team") == (request_text(request, "scope_id") != NULL))
        return fail(error, APP_ERROR_INVALID,
                    "scope_id is required for a user, agent or project, and not for the team.");
    if (g_str_equal(scope, "team"))
        return is_admin || fail(error, APP_ERROR_FORBIDDEN, "Only an admin may cap the team.");

    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT id = $1 AS is_own FROM users WHERE id = $3"
        " UNION ALL SELECT owner_id = $1 FROM agents a WHERE id = $4 AND ($2 OR may(a, $1, 'view'))"
        " UNION ALL SELECT owner_id = $1 FROM projects p WHERE id = $5 AND ($2 OR may(p, $1, 'view'))",
        DB_ARGS(request->user.text, DB_BOOL(is_admin), scope_id_if(request, "user"),
                scope_id_if(request, "agent"), scope_id_if(request, "project")),
        scope, error);
    if (rows && !is_admin && !row_bool(rows, 0, "is_own"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "A member may cap only themselves, and their own agents and projects.");
    return rows != NULL;
}

/* What the scope $1 has spent so far in the period $2. */
#define SUM_OF_LEDGER                                                                              \
    "coalesce(sum(nano_usd), 0) AS spent FROM ledger l WHERE created_at >= period_began($2)"       \
    " AND coalesce($1::uuid, '00000000-0000-0000-0000-000000000000')"                              \
    "  = ANY (scopes_of(l))"

/* A ledger row is dated as its statement begins, and statements time out well within this. */
#define SURELY_COMMITTED "created_at < now() - interval '2 minutes'"

static json_t *create_budget(Request *request, GError **error)
{
    if (!check_scope(request, error))
        return NULL;

    /* The long sum comes before the lock, for which every model call waits. */
    const char *scope_id = request_text(request, "scope_id");
    const char *period = request_text(request, "period");
    g_autoptr(PGresult) earlier =
        db_query(request->db, "SELECT " SUM_OF_LEDGER " AND " SURELY_COMMITTED,
                 DB_ARGS(scope_id, period), error);
    if (!earlier)
        return NULL;

    /* No call settles meanwhile, so each is either in this sum or added to it afterwards. */
    Id id = id_new();
    db_defer(request->db, "LOCK TABLE budgets IN EXCLUSIVE MODE", DB_NO_ARGS, NULL);
    db_defer(
        request->db,
        "INSERT INTO budgets (id, owner_id, by_admin, user_id, agent_id, project_id, period, cap,"
        " period_start, spent) SELECT $3, $4, $5, $6, $7, $8, $2::budget_period, $9,"
        " period_began($2), $10::bigint + " SUM_OF_LEDGER " AND NOT " SURELY_COMMITTED,
        DB_ARGS(scope_id, period, id.text, request->user.text,
                DB_BOOL(request->access == ACCESS_ADMIN), scope_id_if(request, "user"),
                scope_id_if(request, "agent"), scope_id_if(request, "project"),
                DB_INT(given_cap(request)), row_text(earlier, 0, "spent")),
        NULL);
    return fetch(request, id.text, error);
}

static json_t *list_budgets(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_BUDGETS " WHERE me.id = $3 AND b.id > " SQL_AFTER_CURSOR
                                     " ORDER BY b.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_budget(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static bool check_may_change(Request *request, GError **error)
{
    json_auto_t *budget = get_budget(request, error);
    if (budget && !json_get_bool(budget, "may_change"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Only an admin may change a budget that you did not set.");
    return budget != NULL;
}

/* One that an admin has changed is no longer the member's to undo. */
static json_t *update_budget(Request *request, GError **error)
{
    if (!check_may_change(request, error))
        return NULL;
    if (json_object_get(request->input, "usd"))
        db_defer(request->db,
                 "UPDATE budgets SET cap = $2, warned = least(warned, warning_level(spent, $2)),"
                 " told_in = DEFAULT, by_admin = by_admin OR $3 WHERE id = $1",
                 DB_ARGS(request->id.text, DB_INT(given_cap(request)),
                         DB_BOOL(request->access == ACCESS_ADMIN)),
                 NULL);
    return get_budget(request, error);
}

static json_t *delete_budget(Request *request, GError **error)
{
    if (!check_may_change(request, error))
        return NULL;
    db_defer(request->db, "DELETE FROM budgets WHERE id = $1", DB_ARGS(request->id.text), NULL);
    return json_null();
}

const Operation budget_operations[] = {
    { "POST", "/api/budgets", "budgets create", ACCESS_MEMBER, create_budget,
      "Cap what the team, a person, an agent or a project may spend", .body = &budget_input,
      .output = &budget_shape, .status = 201, .transaction = true },
    { "GET", "/api/budgets", "budgets list", ACCESS_VIEWER, list_budgets,
      "List the budgets that concern you, with what is spent", .query = &page_query,
      .output = &budget_shape, .list = true, .tool = true },
    { "GET", "/api/budgets/{id}", "budgets get", ACCESS_VIEWER, get_budget, "Show a budget",
      .output = &budget_shape },
    { "PATCH", "/api/budgets/{id}", "budgets update", ACCESS_MEMBER, update_budget,
      "Raise or lower a cap", .body = SHAPE({ USD_FIELD }), .output = &budget_shape,
      .transaction = true },
    { "DELETE", "/api/budgets/{id}", "budgets delete", ACCESS_MEMBER, delete_budget, "Remove a cap",
      .transaction = true },
    { 0 },
};
