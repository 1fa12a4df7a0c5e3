/* usage.c - Reading the ledger: row by row, and added up. */
#include "services/storage/operations.h"
#include "services/storage/records/csv.h"
#include "services/storage/records/report.h"

enum { DEFAULT_DAYS = 30 };

#define LEDGER_FILTERS                                                                             \
    PERSON_FILTER, { "agent_id", FIELD_ID, .optional = true, .about = "Only this agent's." },      \
        { "project_id", FIELD_ID, .optional = true, .about = "Only this project's." },             \
        { "model", FIELD_LINE, .optional = true, .max = 300, .about = "Only this model's." },      \
        PERIOD_FIELDS

#define SQL_PASSES_FILTERS                                                                         \
    " AND ($7::uuid IS NULL OR r.agent_id = $7)"                                                   \
    " AND ($8::uuid IS NULL OR r.project_id = $8) AND ($9::text IS NULL OR r.model = $9)"

#define TOKEN_FIELDS                                                                               \
    { "input_tokens", FIELD_INTEGER, .about = "In prompts, with the next two included." },         \
        { "cached_tokens", FIELD_INTEGER, .about = "Read from the provider's cache." },            \
        { "cache_write_tokens", FIELD_INTEGER, .about = "Written to that cache." },                \
        { "output_tokens", FIELD_INTEGER, .about = "In replies, with reasoning included." },       \
    {                                                                                              \
        "reasoning_tokens", FIELD_INTEGER, .about = "Spent on reasoning."                          \
    }

static const Shape call_shape = {
    .name = "LedgerEntry",
    .columns = "created_at user_name agent_name model usd input_tokens output_tokens purpose",
    .fields = FIELDS(
        ID_FIELD, { "created_at", FIELD_TIME, .about = "When it was charged." },
        { "user_id", FIELD_ID, .about = "Who caused it." },
        { "user_name", FIELD_TEXT, .nullable = true, .about = "That person's name today." },
        { "agent_id", FIELD_ID, .nullable = true, .about = "The agent that made the call." },
        { "agent_name", FIELD_TEXT, .nullable = true, .about = "Its name, if you may see it." },
        { "project_id", FIELD_ID, .nullable = true, .about = "The project it worked in." },
        { "project_name", FIELD_TEXT, .nullable = true, .about = "Its name, if you may see it." },
        { "run_id", FIELD_ID, .nullable = true, .about = "The run it was part of." },
        { "provider_id", FIELD_ID, .nullable = true, .about = "The provider that served it." },
        { "model", FIELD_TEXT, .about = "The provider's name for the model." },
        { "purpose", FIELD_TEXT, .choices = "reply summary test reflection draft embedding",
          .about = "What it was for." },
        TOKEN_FIELDS, { "usd", FIELD_NUMBER, .about = "What it cost, in dollars." },
        { "unpriced", FIELD_BOOLEAN, .about = "The price is unknown, so usd leaves it out." },
        { "estimated", FIELD_BOOLEAN, .about = "The provider did not say what it used." },
        { "milliseconds", FIELD_INTEGER, .about = "How long it took." }),
};

static const Listing calls = {
    .name = "ledger",
    .shape = &call_shape,
    .filters = (const char *[]){ "agent_id", "project_id", "model", NULL },
    .sql = "SELECT r.id, " SQL_CREATED_AT ", r.user_id, u.name AS user_name, r.agent_id,"
           " a.name AS agent_name, r.project_id, p.name AS project_name, r.run_id, r.provider_id,"
           " r.model, r.purpose, r.input_tokens, r.cached_tokens, r.cache_write_tokens,"
           " r.output_tokens, r.reasoning_tokens, r.nano_usd * 1e-9 AS usd, r.unpriced,"
           " r.estimated, r.milliseconds, r.id AS _cursor"
           " FROM (SELECT * FROM ledger r WHERE " SQL_IN_SCOPE SQL_PASSES_FILTERS
           " AND ($1::uuid IS NULL"
           "  OR (r.created_at, r.id) < ((SELECT created_at FROM ledger WHERE id = $1), $1))"
           "  ORDER BY r.created_at DESC, r.id DESC LIMIT $2) r"
           " LEFT JOIN users u ON u.id = r.user_id"
           " LEFT JOIN agents a ON a.id = r.agent_id AND may(a, $3, 'view')"
           " LEFT JOIN projects p ON p.id = r.project_id AND may(p, $3, 'view')"
           " ORDER BY r.created_at DESC, r.id DESC",
};

static json_t *list_calls(Request *request, GError **error)
{
    return report_page(request, &calls, error);
}

static json_t *export_calls(Request *request, GError **error)
{
    return report_csv(request, &calls, error);
}

#define SUM_FIELDS                                                                                 \
    { "usd", FIELD_NUMBER, .about = "What the calls cost, in dollars." },                          \
        { "calls", FIELD_INTEGER, .about = "How many model calls there were." }, TOKEN_FIELDS,     \
        { "unpriced_calls", FIELD_INTEGER, .about = "Those that usd leaves out." },                \
    {                                                                                              \
        "estimated_calls", FIELD_INTEGER, .about = "Those whose tokens were estimated."            \
    }

#define GROUPINGS "day user agent model project"

static const Shape total_shape = { .name = "UsageTotal", .fields = FIELDS(SUM_FIELDS) };

static const Shape group_shape = {
    .name = "UsageGroup",
    .fields = FIELDS({ "label", FIELD_TEXT, .about = "What to call it." }, SUM_FIELDS,
                     { "key", FIELD_TEXT, .nullable = true,
                       .about = "The day, id or model; null for calls that had none." }),
};

static const Shape usage_shape = {
    .name = "Usage",
    .fields = FIELDS(
        { "from", FIELD_TIME, .nullable = true, .about = "When the period begins." },
        { "to", FIELD_TIME, .nullable = true, .about = "When it ends, if it has an end." },
        { "by", FIELD_TEXT, .choices = GROUPINGS, .about = "What the groups are." },
        { "total", FIELD_RECORD, .shape = &total_shape },
        { "groups", FIELD_RECORD, .shape = &group_shape, .list = true,
          .about = "Those with any calls: days in order, and others by cost, dearest first." }),
};

/* The last row is the total. $1 is the grouping, so the planner reduces each CASE to one arm. */
static const char usage_sql[] =
    "WITH parts AS (SELECT CASE $1 WHEN 'day' THEN (r.at AT TIME ZONE $2)::date END AS day,"
    "  CASE $1 WHEN 'user' THEN r.user_id WHEN 'agent' THEN r.agent_id"
    "   WHEN 'project' THEN r.project_id END AS id,"
    "  CASE $1 WHEN 'model' THEN r.model END AS model,"
    "  sum(nano_usd) AS nano_usd, sum(calls) AS calls, sum(input_tokens) AS input,"
    "  sum(cached_tokens) AS cached, sum(cache_write_tokens) AS cache_write,"
    "  sum(output_tokens) AS output, sum(reasoning_tokens) AS reasoning,"
    "  sum(unpriced) AS unpriced, sum(estimated) AS estimated"
    "  FROM usage_between(coalesce($5::timestamptz, '-infinity'), coalesce($6::timestamptz, 'infinity')) r"
    "  WHERE " SQL_PERSON_IN_SCOPE SQL_PASSES_FILTERS " GROUP BY 1, 2, 3),"
    " named AS (SELECT parts.*, key, CASE WHEN $1 IN ('day', 'model') THEN key"
    "   WHEN parts.id IS NULL THEN 'No ' || $1"
    "   WHEN may(a, $3, 'view') THEN a.name WHEN may(p, $3, 'view') THEN p.name"
    "   ELSE coalesce(u.name, 'A private ' || $1 || ' of ' || keeper.name, 'A deleted ' || $1)"
    "   END AS label"
    "  FROM parts CROSS JOIN coalesce(day::text, id::text, model) key"
    "  LEFT JOIN users u ON u.id = parts.id LEFT JOIN agents a ON a.id = parts.id"
    "  LEFT JOIN projects p ON p.id = parts.id"
    "  LEFT JOIN users keeper ON keeper.id = coalesce(a.owner_id, p.owner_id))"
    " SELECT label, coalesce(sum(nano_usd), 0) * 1e-9 AS usd,"
    " coalesce(sum(calls), 0)::bigint AS calls, coalesce(sum(input), 0)::bigint AS input_tokens,"
    " coalesce(sum(cached), 0)::bigint AS cached_tokens,"
    " coalesce(sum(cache_write), 0)::bigint AS cache_write_tokens,"
    " coalesce(sum(output), 0)::bigint AS output_tokens,"
    " coalesce(sum(reasoning), 0)::bigint AS reasoning_tokens,"
    " coalesce(sum(unpriced), 0)::bigint AS unpriced_calls,"
    " coalesce(sum(estimated), 0)::bigint AS estimated_calls, key"
    " FROM named GROUP BY ROLLUP ((key, label))"
    " ORDER BY grouping(key), CASE $1 WHEN 'day' THEN key END, usd DESC, calls DESC, key";

static json_t *show_usage(Request *request, GError **error)
{
    g_auto(Scope) scope = { 0 };
    if (!scope_read(request, DEFAULT_DAYS, &scope, error))
        return NULL;

    const char *by = request_text(request, "by");
    report_plan_afresh(request->db);
    g_autoptr(PGresult) rows =
        db_query(request->db, usage_sql,
                 DB_ARGS(by, request_text(request, "time_zone"), SCOPE_VALUES(scope),
                         request_text(request, "agent_id"), request_text(request, "project_id"),
                         request_text(request, "model")),
                 error);
    if (!rows)
        return NULL;

    int n_groups = PQntuples(rows) - 1;
    json_t *total = row_json(rows, n_groups);
    json_object_del(total, "key");
    json_object_del(total, "label");
    return json_pack("{s:s?, s:s?, s:s, s:o, s:o}", "from", scope.period.from, "to",
                     scope.period.to, "by", by, "total", total, "groups",
                     rows_json(rows, n_groups));
}

const Operation usage_operations[] = {
    { "GET", "/api/usage", "usage show", ACCESS_VIEWER, show_usage,
      "Add up spending, by default over 30 days; only admins see other people's",
      .query = SHAPE({ "by", FIELD_TEXT, .choices = GROUPINGS, .fallback = "\"day\"",
                       .about = "What to group calls by." },
                     LEDGER_FILTERS),
      .output = &usage_shape, .transaction = true },
    { "GET", "/api/ledger", "ledger list", ACCESS_VIEWER, list_calls,
      "List model calls with their cost, newest first; only admins see other people's",
      .query = SHAPE(LEDGER_FILTERS, PAGE_FIELDS), .output = &call_shape, .list = true,
      .transaction = true },
    { "GET", "/api/ledger/export", "ledger export", ACCESS_VIEWER, export_calls,
      "Download model calls as CSV", .query = SHAPE(LEDGER_FILTERS), .media_type = CSV_MEDIA_TYPE,
      .audit = AUDIT_ALWAYS },
    { 0 },
};
