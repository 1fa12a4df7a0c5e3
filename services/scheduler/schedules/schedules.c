/* schedules.c - The schedules table, as its owner sets it. */
#include "common/api/page.h"
#include "common/api/reference.h"
#include "common/audit.h"
#include "common/chat/chain.h"
#include "common/chat/chat.h"
#include "common/destination.h"
#include "common/text.h"
#include "common/workflow/start.h"
#include "services/scheduler/operations.h"
#include "services/scheduler/schedules/records.h"

#define CHANGEABLE_FIELDS                                                                          \
    POLICY_FIELDS, TIMING_FIELDS, { SCHEDULE_NAME_FIELD, .optional = true },                       \
        { AGENT_FIELD, .optional = true }, { PROJECT_FIELD, .optional = true },                    \
        { WORKFLOW_FIELD, .optional = true },                                                      \
    {                                                                                              \
        CONVERSATION_FIELD, .optional = true, .nullable = true                                     \
    }

typedef struct {
    Request *request;
    NewSchedule schedule;
    json_t *record;
} Creation;

/* A chat that is given brings its own agent and project. */
static bool check_chat(Request *request, const char *chat_id, GError **error)
{
    g_autoptr(PGresult) chat = db_query_one(
        request->db,
        "SELECT may(c, $1, 'participate') AS takes_part, agent_id <> $3 OR project_id IS DISTINCT FROM coalesce($4, project_id) AS differs"
        " FROM chats c WHERE id = $2 AND may(c, $1, 'view') FOR KEY SHARE",
        DB_ARGS(request->user.text, chat_id, request_text(request, "agent_id"),
                request_text(request, "project_id")),
        "chat", error);
    if (chat && !row_bool(chat, 0, "takes_part"))
        return fail(error, APP_ERROR_FORBIDDEN, ONLY_VIEWS);
    if (chat && row_bool(chat, 0, "differs"))
        return fail(
            error, APP_ERROR_INVALID,
            "It runs with its chat's agent and project, so leave out agent_id and project_id.");
    return chat != NULL;
}

/* What it will run, once the input is applied. */
static bool check_job(Request *request, const NewSchedule *job, GError **error)
{
    if (!job->workflow_id)
        return !text_is_blank(job->prompt) ||
               fail(error, APP_ERROR_INVALID, "prompt must say what the agent is to do.");
    if (job->chat_id)
        return fail(error, APP_ERROR_INVALID,
                    "A workflow's steps have chats of their own, so it cannot run in a chat.");
    return !request_text(request, "workflow_id") ||
           workflow_check(request->db, job->workflow_id, request->user.text, job->agent_id, error);
}

/* chat_id is NULL if the schedule has a chat of its own. */
static bool check_input(Request *request, const char *chat_id, GError **error)
{
    bool is_group = false;
    if (!destination_check(request->db, request->user.text,
                           request_text(request, "conversation_id"), chat_id, &is_group, error))
        return false;
    if (chat_id)
        return check_chat(request, chat_id, error);
    return reference_check(request, request_text(request, "project_id"),
                           "SELECT FROM projects p WHERE id = $2 AND may(p, $1, 'view')", "project",
                           error) &&
           reference_check(
               request, request_text(request, "agent_id"),
               "SELECT FROM agents a WHERE id = $2 AND may(a, $1, 'participate') FOR KEY SHARE",
               "agent", error);
}

static bool store(Db *db, void *data, GError **error)
{
    Creation *creation = data;
    Request *request = creation->request;
    NewSchedule schedule = creation->schedule;

    /* An agent that names no place means the one where it was asked. */
    g_autoptr(PGresult) here = NULL;
    if (!schedule.agent_id && !schedule.chat_id && !schedule.workflow_id) {
        here = db_query_one(db, "SELECT chat_id, conversation_id FROM runs WHERE id = $1",
                            DB_ARGS(request->run.text), "run", error);
        if (!here)
            return false;
        schedule.chat_id = row_text(here, 0, "chat_id");
        schedule.conversation_id = schedule.conversation_id ?: row_text(here, 0, "conversation_id");
    }
    if (!check_input(request, schedule.chat_id, error) || !check_job(request, &schedule, error))
        return false;
    if (schedule.chat_id)
        schedule.project_id = NULL;

    Id id;
    request->audited = false; /* by a try that deadlocked */
    json_decref(creation->record);
    creation->record =
        schedule_create(db, &schedule, &id, error) ? schedule_fetch(request, id.text, error) : NULL;
    return creation->record && audit_success(request, creation->record, error);
}

static json_t *create_schedule(Request *request, GError **error)
{
    Timing timing;
    Creation creation = {
        .request = request,
        .schedule = {
            .owner_id = request->user.text,
            .kind = "schedule",
            .prompt = request_text(request, "prompt"),
            .timing = &timing,
            .chat_id = request_text(request, "chat_id"),
            .agent_id = request_text(request, "agent_id"),
            .project_id = request_text(request, "project_id"),
            .conversation_id = request_text(request, "conversation_id"),
            .workflow_id = request_text(request, "workflow_id"),
            .name = request_text(request, "name"),
            .missed = request_text(request, "missed"),
            .overlap = request_text(request, "overlap"),
        },
    };
    if (!creation.schedule.agent_id && !creation.schedule.chat_id &&
        !creation.schedule.workflow_id && !request->by_agent)
        return fail_null(error, APP_ERROR_INVALID,
                         "agent_id is required, unless there is a chat_id or a workflow_id.");

    bool created = schedule_input_timing(request, &timing, error) &&
                   chain_depth_after(request->db, request->run.text, "a schedule",
                                     &creation.schedule.depth, error) &&
                   db_transact(request->db, store, &creation, error);
    json_auto_t *record = creation.record;
    return created ? json_incref(record) : NULL;
}

static json_t *get_schedule(Request *request, GError **error)
{
    return schedule_fetch(request, request->id.text, error);
}

static bool is_same_timing(const Timing *a, const Timing *b)
{
    return g_strcmp0(a->cron_text, b->cron_text) == 0 && a->every_seconds == b->every_seconds &&
           a->starts_at == b->starts_at && a->ends_at == b->ends_at && a->zone == b->zone;
}

/* Sending the timing that it has changes nothing, so a form may send every field. */
static bool change_timing(Firing *firing, const json_t *input, GError **error)
{
    Timing timing = firing->timing;
    if (!timing_read(&timing, input, firing->now, error))
        return false;
    if (is_same_timing(&timing, &firing->timing))
        return true;

    bool has_new_start = timing.starts_at != firing->timing.starts_at;
    firing_pass_over(firing, INT64_MAX, "skipped", "Its timing was changed.");
    firing->due_at = timing_after(&timing, firing->now);
    if (has_new_start && !schedule_first(&timing, &firing->due_at, error))
        return false;

    g_autofree char *description = timing_describe(&timing);
    db_defer(
        firing->db,
        "UPDATE schedules SET cron = $2, every_seconds = nullif($3::integer, 0), starts_at = from_moment($4),"
        " ends_at = from_moment($5), time_zone = $6, description = $7 WHERE id = $1",
        DB_ARGS(firing->id, timing.cron_text, DB_INT(timing.every_seconds),
                DB_MOMENT(timing.starts_at), DB_MOMENT(timing.ends_at),
                g_time_zone_get_identifier(timing.zone), description),
        NULL);
    firing_save(firing, firing_is(firing, "status", "paused") ? NEVER : firing->due_at);
    return true;
}

/* The input's value for a field that may be null, or else the stored one. */
static const char *chosen(const Request *request, const Firing *firing, const char *field)
{
    return json_object_get(request->input, field) ? request_text(request, field)
                                                  : firing_text(firing, field);
}

/* A chat of its own is made for an agent, a project and an audience, so a change calls for another.
 * One whose chat was deleted takes to having its own when it is given an agent. */
static void change_settings(Request *request, const Firing *firing, bool has_own_chat)
{
    db_defer(
        request->db,
        "UPDATE schedules SET name = coalesce(btrim($2), name), prompt = coalesce($3, prompt),"
        " missed = coalesce($4, missed), overlap = coalesce($5, overlap), has_own_chat = $6,"
        " agent_id = $7, project_id = $8, conversation_id = $9, workflow_id = $10,"
        " chat_id = CASE WHEN NOT $6 OR (agent_id, project_id, conversation_id, workflow_id)"
        "  IS NOT DISTINCT FROM ($7, $8, $9, $10) THEN chat_id END WHERE id = $1",
        DB_ARGS(firing->id, request_text(request, "name"), request_text(request, "prompt"),
                request_text(request, "missed"), request_text(request, "overlap"),
                DB_BOOL(has_own_chat), has_own_chat ? chosen(request, firing, "agent_id") : NULL,
                has_own_chat ? chosen(request, firing, "project_id") : NULL,
                chosen(request, firing, "conversation_id"), chosen(request, firing, "workflow_id")),
        NULL);
}

static json_t *update_schedule(Request *request, GError **error)
{
    Firing firing;
    g_autoptr(PGresult) rows = schedule_lock(request, &firing, error);
    if (!rows)
        return NULL;

    /* Whoever set it in a group may since have lost the right to choose that group afresh. */
    if (g_strcmp0(request_text(request, "conversation_id"),
                  firing_text(&firing, "conversation_id")) == 0 &&
        request_text(request, "conversation_id"))
        json_object_del(request->input, "conversation_id");

    const char *given_chat =
        row_bool(rows, 0, "has_own_chat") ? NULL : firing_text(&firing, "chat_id");
    const NewSchedule job = {
        .prompt = chosen(request, &firing, "prompt"),
        .chat_id = given_chat,
        .agent_id = chosen(request, &firing, "agent_id"),
        .workflow_id = chosen(request, &firing, "workflow_id"),
    };
    if (!check_input(request, given_chat, error) || !check_job(request, &job, error) ||
        !change_timing(&firing, request->input, error))
        return NULL;
    change_settings(request, &firing, !given_chat && (job.agent_id || job.workflow_id));
    schedule_announce(request->db, firing.owner_id, firing.id);
    return get_schedule(request, error);
}

static json_t *delete_schedule(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db, "DELETE FROM schedules WHERE owner_id = $1 AND id = $2 RETURNING id",
        DB_ARGS(request->user.text, request->id.text), "schedule", error);
    if (!rows)
        return NULL;
    schedule_announce(request->db, request->user.text, request->id.text);
    return json_null();
}

const Operation schedule_operations[] = {
    { "POST", "/api/schedules", "schedules create", ACCESS_MEMBER, create_schedule,
      "Schedule a prompt or a workflow to repeat by cron or at an interval, or to run once",
      .body = SHAPE(CHANGEABLE_FIELDS, { CHAT_FIELD, .optional = true }), .output = &schedule_shape,
      .status = 201, .tool = true },
    { "GET", "/api/schedules", "schedules list", ACCESS_VIEWER, schedule_list,
      "List your schedules, reminders and loops, newest first",
      .query = SHAPE(
          PAGE_FIELDS, { STATUS_FIELD, .optional = true },
          { "chat_id", FIELD_ID, .optional = true, .about = "Only those that run in this chat." }),
      .output = &schedule_shape, .list = true, .tool = true, .guarded = true },
    { "GET", "/api/schedules/{id}", "schedules get", ACCESS_VIEWER, get_schedule, "Show a schedule",
      .output = &schedule_shape },
    { "PATCH", "/api/schedules/{id}", "schedules update", ACCESS_MEMBER, update_schedule,
      "Change a schedule", .body = SHAPE(CHANGEABLE_FIELDS), .output = &schedule_shape,
      .transaction = true },
    { "DELETE", "/api/schedules/{id}", "schedules delete", ACCESS_MEMBER, delete_schedule,
      "Remove a schedule, reminder or loop; its chat stays", .tool = true, .transaction = true },
    { 0 },
};
