/* operations.c - The retention table: lets admins say for how long records are kept. */
#include "services/scheduler/operations.h"

#include "services/scheduler/retention/rules.h"
#include "services/scheduler/retention/sweep.h"

enum { MAX_DAYS = 36500 };

#define DAYS(name, what, ...)                                                                      \
    {                                                                                              \
        name, FIELD_INTEGER, "Days to keep " what ".", .min = 1, .max = MAX_DAYS, __VA_ARGS__      \
    }
#define RULE_FIELDS(...)                                                                           \
    FIELDS(DAYS("chats_days", "a chat after its last message", __VA_ARGS__),                       \
           DAYS("audit_days", "entries of the audit log", __VA_ARGS__),                            \
           DAYS("usage_days", "the record of each model call", __VA_ARGS__),                       \
           DAYS("notifications_days", "notifications", __VA_ARGS__),                               \
           DAYS("occurrences_days", "schedules' history", __VA_ARGS__),                            \
           DAYS("workflow_runs_days", "a workflow's run after it has ended", __VA_ARGS__),         \
           DAYS("room_messages_days", "messages in rooms", __VA_ARGS__))

static const Shape retention_shape = { .name = "Retention",
                                       .fields = RULE_FIELDS(.nullable = true) };
static const Shape retention_input = { .fields = RULE_FIELDS(.nullable = true) };
static const Shape preview_query = { .fields = RULE_FIELDS(.optional = true) };

static const Shape preview_shape = {
    .name = "RetentionPreview",
    .fields = FIELDS({ "chats", FIELD_INTEGER, .about = "Chats that would go now." },
                     { "audit", FIELD_INTEGER, .about = "Entries of the audit log." },
                     { "usage", FIELD_INTEGER, .about = "Records of model calls." },
                     { "notifications", FIELD_INTEGER, .about = "Notifications." },
                     { "occurrences", FIELD_INTEGER, .about = "Rows of schedules' history." },
                     { "workflow_runs", FIELD_INTEGER, .about = "Workflows' runs." },
                     { "room_messages", FIELD_INTEGER, .about = "Messages in rooms." }),
};

static json_t *show_retention(Request *request, GError **error)
{
    json_auto_t *row =
        db_query_record(request->db, "SELECT json_object_agg(kind, days) AS days FROM retention",
                        DB_NO_ARGS, "rule", error);
    if (!row)
        return NULL;
    json_t *rules = json_object();
    for (const RetentionRule *rule = retention_rules; rule->kind; rule++)
        json_object_set(rules, rule->field,
                        json_object_get(json_object_get(row, "days"), rule->kind) ?: json_null());
    return rules;
}

static void hasten(const PGresult *rows G_GNUC_UNUSED)
{
    retention_hasten();
}

static json_t *update_retention(Request *request, GError **error)
{
    for (const RetentionRule *rule = retention_rules; rule->kind; rule++)
        if (json_object_get(request->input, rule->field))
            db_defer(request->db,
                     "INSERT INTO retention VALUES ($1, nullif($2::integer, 0))"
                     " ON CONFLICT (kind) DO UPDATE SET days = excluded.days",
                     DB_ARGS(rule->kind, DB_INT(json_get_int(request->input, rule->field))),
                     hasten);
    return show_retention(request, error);
}

static json_t *preview_retention(Request *request, GError **error)
{
    json_auto_t *rules = show_retention(request, error);
    if (!rules)
        return NULL;
    json_object_update(rules, request->input);

    json_auto_t *counts = json_object();
    for (const RetentionRule *rule = retention_rules; rule->kind; rule++) {
        int64_t days = json_get_int(rules, rule->field);
        g_autoptr(PGresult) rows =
            days > 0 ? db_query(request->db, rule->count_sql, DB_ARGS(DB_INT(days)), error) : NULL;
        if (days > 0 && !rows)
            return NULL;
        json_object_set_new(counts, rule->kind, json_integer(rows ? row_int(rows, 0, "count") : 0));
    }
    return g_steal_pointer(&counts);
}

const Operation retention_operations[] = {
    { "GET", "/api/retention", "retention show", ACCESS_ADMIN, show_retention,
      "Show for how many days records are kept; null is for good", .output = &retention_shape },
    { "GET", "/api/retention/preview", "retention preview", ACCESS_ADMIN, preview_retention,
      "Count what these rules, and the present ones for the rest, would remove now",
      .query = &preview_query, .output = &preview_shape },
    { "PATCH", "/api/retention", "retention update", ACCESS_ADMIN, update_retention,
      "Set for how many days records are kept, or null for good; older ones go at once",
      .body = &retention_input, .output = &retention_shape, .transaction = true },
    { 0 },
};
