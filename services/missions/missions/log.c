/* log.c - Reading what a mission has done: its milestones, its reports and its spending. */
#include "common/api/page.h"
#include "services/missions/missions/operations.h"

static const Shape milestone_shape = {
    .name = "Milestone",
    .columns = "created_at kind text",
    .fields = FIELDS(ID_FIELD,
                     { "kind", FIELD_TEXT,
                       .choices = "progress claim surrender check status wave error recovery",
                       .about = "The first three are the agent's words; the rest, Covey's." },
                     { "text", FIELD_TEXT, .about = "What happened." }, CREATED_FIELD),
};

static const Shape report_shape = {
    .name = "Report",
    .columns = "created_at final text",
    .fields = FIELDS(ID_FIELD, { "text", FIELD_TEXT, .about = "Markdown." },
                     { "final", FIELD_BOOLEAN,
                       .about = "True if the mission ended, or reached a cap, with it." },
                     CREATED_FIELD),
};

static const Shape burn_shape = {
    .name = "BurnPoint",
    .fields = FIELDS({ "at", FIELD_TIME, .about = "When a model call ended." },
                     { "usd", FIELD_NUMBER, .about = "Spent up to then." },
                     { "tokens", FIELD_INTEGER, .about = "Used up to then." }),
};

bool mission_check_owner(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db, "SELECT FROM missions WHERE owner_id = $1 AND id = $2",
                     DB_ARGS(request->user.text, request->id.text), "mission", error);
    return rows != NULL;
}

static const Shape log_query = {
    .fields = FIELDS(
        { "newest_first", FIELD_BOOLEAN, .fallback = "false", .about = "Begin with the latest." },
        PAGE_FIELDS),
};

#define OLDEST_FIRST " WHERE mission_id = $3 AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2"
#define NEWEST_FIRST                                                                               \
    " WHERE mission_id = $3 AND id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff') ORDER BY id DESC LIMIT $2"
#define SELECT_MILESTONES "SELECT id, kind, text, created_at, id AS _cursor FROM milestones"
#define SELECT_REPORTS "SELECT id, text, final, created_at, id AS _cursor FROM reports"

static json_t *list(Request *request, const char *oldest_sql, const char *newest_sql,
                    GError **error)
{
    const char *sql = json_get_bool(request->input, "newest_first") ? newest_sql : oldest_sql;
    return mission_check_owner(request, error)
               ? page_fetch(request, sql, DB_ARGS(PAGE_VALUES(request), request->id.text), error)
               : NULL;
}

static json_t *list_milestones(Request *request, GError **error)
{
    return list(request, SELECT_MILESTONES OLDEST_FIRST, SELECT_MILESTONES NEWEST_FIRST, error);
}

static json_t *list_reports(Request *request, GError **error)
{
    return list(request, SELECT_REPORTS OLDEST_FIRST, SELECT_REPORTS NEWEST_FIRST, error);
}

static json_t *show_burn(Request *request, GError **error)
{
    if (!mission_check_owner(request, error))
        return NULL;
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT max(created_at) AS at, (sum(sum(nano_usd)) OVER so_far)::float8 / 1e9 AS usd,"
        " (sum(sum(tokens)) OVER so_far)::bigint AS tokens FROM (SELECT created_at, nano_usd,"
        "  amount_of(l, 'tokens') AS tokens, ntile(200) OVER (ORDER BY created_at) AS point"
        "  FROM ledger l WHERE mission_id = $1) calls GROUP BY point WINDOW so_far AS (ORDER BY point) ORDER BY point",
        DB_ARGS(request->id.text), error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

const Operation log_operations[] = {
    { "GET", "/api/missions/{id}/milestones", "missions milestones", ACCESS_VIEWER, list_milestones,
      "List a mission's milestones, the oldest first", .query = &log_query,
      .output = &milestone_shape, .list = true },
    { "GET", "/api/missions/{id}/reports", "missions reports", ACCESS_VIEWER, list_reports,
      "List a mission's reports, the oldest first", .query = &log_query, .output = &report_shape,
      .list = true },
    { "GET", "/api/missions/{id}/burn", "missions burn", ACCESS_VIEWER, show_burn,
      "Show a mission's spending over time, in up to 200 points", .output = &burn_shape,
      .list = true },
    { 0 },
};
