/* records.c - Schedules and their occurrences, as callers see them. */
#include "services/scheduler/schedules/records.h"

#include "common/api/page.h"
#include "common/destination.h"

#define SELECT_SCHEDULES                                                                                                      \
    "SELECT s.id, s.owner_id, kind, name, prompt, status, description, cron, every_seconds, time_zone,"                       \
    " CASE WHEN num_nonnulls(cron, every_seconds) = 0 THEN starts_at END AS at,"                                              \
    " CASE WHEN num_nonnulls(cron, every_seconds) > 0 THEN starts_at END AS starts_at, ends_at,"                              \
    " missed, overlap, coalesce((SELECT agent_id FROM chats WHERE id = s.chat_id), agent_id) AS agent_id,"                    \
    " workflow_id, chat_id, has_own_chat, project_id, conversation_id, next_at, problem, last.*, created_at, s.id AS _cursor" \
    " FROM schedules s LEFT JOIN LATERAL (SELECT last_due_at AS last_at, outcome AS last_outcome,"                            \
    "  coalesce((SELECT status FROM runs WHERE id = run_id), (SELECT status FROM workflow_runs"                               \
    "  WHERE id = run_id)) AS last_run_status FROM occurrences"                                                               \
    "  WHERE schedule_id = s.id ORDER BY number DESC LIMIT 1) last ON true"

/* A run may send several messages, and the worst off speaks for them. */
#define SELECT_OCCURRENCES                                                                                 \
    "SELECT o.id, o.schedule_id, o.due_at, o.last_due_at, o.count, o.outcome, o.reason, o.manual,"         \
    " CASE WHEN w.id IS NULL THEN o.run_id END AS run_id, w.id AS workflow_run_id, r.chat_id,"             \
    " coalesce(r.status, w.status) AS run_status, coalesce(r.error, w.error) AS error,"                    \
    " d.status AS delivery, d.error AS delivery_error,"                                                    \
    " o.created_at, o.number AS _cursor FROM occurrences o LEFT JOIN runs r ON r.id = o.run_id"            \
    " LEFT JOIN workflow_runs w ON w.id = o.run_id"                                                        \
    " LEFT JOIN LATERAL (SELECT status, error FROM deliveries WHERE run_id = o.run_id AND kind <> 'event'" \
    "  ORDER BY status = 'sent', status DESC LIMIT 1) d ON true"

#define OUTCOME_CHOICES .choices = "run merged skipped"
#define RUN_STATUS_CHOICES .choices = "queued running waiting completed failed cancelled"

const Shape schedule_shape = {
    .name = "Schedule",
    .columns = "id name description status next_at problem",
    .whole = true,
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD,
        { "kind", FIELD_TEXT, .choices = "schedule reminder loop",
          .about = "A reminder comes from the remind tool, and a loop from /loop." },
        { SCHEDULE_NAME_FIELD }, POLICY_FIELDS, { STATUS_FIELD },
        { "description", FIELD_TEXT, .about = "When it occurs, in words." },
        { CRON_FIELD, .nullable = true }, { EVERY_FIELD, .nullable = true },
        { AT_FIELD, .nullable = true }, { ZONE_FIELD }, { STARTS_FIELD }, { ENDS_FIELD },
        { AGENT_FIELD, .nullable = true }, { WORKFLOW_FIELD }, { CHAT_FIELD, .nullable = true },
        { "has_own_chat", FIELD_BOOLEAN,
          .about = "Its chat is made for it, and each run there starts with no history." },
        { PROJECT_FIELD }, { CONVERSATION_FIELD, .nullable = true },
        { "next_at", FIELD_TIME, .nullable = true,
          .about = "When it fires next, if it is active." },
        { "problem", FIELD_TEXT, .nullable = true,
          .about = "Why it paused itself, or why its latest run failed." },
        { "last_at", FIELD_TIME, .nullable = true, .about = "When it last occurred." },
        { "last_outcome", FIELD_TEXT, .nullable = true, OUTCOME_CHOICES,
          .about = "What became of that." },
        { "last_run_status", FIELD_TEXT, .nullable = true, RUN_STATUS_CHOICES,
          .about = "And of its run." },
        CREATED_FIELD),
};

const Shape occurrence_shape = {
    .name = "Occurrence",
    .columns = "due_at count outcome run_status delivery reason",
    .fields =
        FIELDS(ID_FIELD, { "schedule_id", FIELD_ID, .about = "Its schedule." },
               { "due_at", FIELD_TIME, .about = "When it was due." },
               { "count", FIELD_INTEGER,
                 .about = "Neighbours that did not run, for the same reason, are one record." },
               { "last_due_at", FIELD_TIME, .about = "When the last of those was due." },
               { "outcome", FIELD_TEXT, OUTCOME_CHOICES,
                 .about = "One that is merged is covered by the next run." },
               { "reason", FIELD_TEXT, .nullable = true, .about = "Why it did not run." },
               { "manual", FIELD_BOOLEAN, .about = "Someone asked for it to run now." },
               { "run_id", FIELD_ID, .nullable = true, .about = "Its run." },
               { "workflow_run_id", FIELD_ID, .nullable = true, .about = "Or its workflow's run." },
               { "chat_id", FIELD_ID, .nullable = true,
                 .about = "That run's chat, unless it was deleted." },
               { "run_status", FIELD_TEXT, .nullable = true, RUN_STATUS_CHOICES,
                 .about = "How that run stands." },
               { "error", FIELD_TEXT, .nullable = true, .about = "Why it failed." },
               { "delivery", FIELD_TEXT, .nullable = true, .choices = "pending sent failed unknown",
                 .about = "How its messages to a connector's conversation stand." },
               { "delivery_error", FIELD_TEXT, .nullable = true, .about = "Why one was not sent." },
               CREATED_FIELD),
};

json_t *schedule_fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_SCHEDULES " WHERE owner_id = $1 AND id = $2",
                           DB_ARGS(request->user.text, id), "schedule", error);
}

json_t *schedule_list(Request *request, GError **error)
{
    return page_fetch(
        request,
        SELECT_SCHEDULES
        " WHERE owner_id = $3 AND status = coalesce($4, status) AND ($5::uuid IS NULL OR chat_id = $5)"
        " AND id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff') ORDER BY id DESC LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text, request_text(request, "status"),
                request_text(request, "chat_id")),
        error);
}

json_t *occurrence_fetch(Db *db, const char *id, GError **error)
{
    return db_query_record(db, SELECT_OCCURRENCES " WHERE o.id = $1", DB_ARGS(id), "occurrence",
                           error);
}

json_t *occurrence_list(Request *request, GError **error)
{
    json_auto_t *schedule = schedule_fetch(request, request->id.text, error);
    if (!schedule)
        return NULL;
    return page_fetch(
        request,
        SELECT_OCCURRENCES
        " WHERE o.schedule_id = $3 AND o.number < coalesce($1::bigint, 9223372036854775807) ORDER BY o.number DESC LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

PGresult *schedule_lock(Request *request, Firing *firing, GError **error)
{
    g_autoptr(PGresult) own = db_query_one(
        request->db,
        "SELECT ARRAY[id] AS ids FROM schedules WHERE owner_id = $1 AND id = $2 FOR NO KEY UPDATE",
        DB_ARGS(request->user.text, request->id.text), "schedule", error);
    g_autoptr(PGresult) rows =
        own ? db_query(request->db, firing_sql, DB_ARGS(row_text(own, 0, "ids")), error) : NULL;
    return rows && firing_read(firing, request->db, rows, 0, error) ? g_steal_pointer(&rows) : NULL;
}

bool schedule_input_timing(Request *request, Timing *timing, GError **error)
{
    return schedule_new_timing(request->db, request->user.text, timing, NULL, error) &&
           timing_read(timing, request->input, moment_now(), error);
}
