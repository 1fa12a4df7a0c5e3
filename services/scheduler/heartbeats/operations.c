/* operations.c - What an owner can see of a heartbeat and do with it. Its id is its agent's. */
#include "services/scheduler/operations.h"

#include "common/api/page.h"
#include "common/audit.h"
#include "common/chat/chain.h"
#include "common/chat/run.h"
#include "common/chat/undone.h"
#include "common/heartbeat/settings.h"
#include "common/schedule/alarm.h"
#include "common/text.h"
#include "services/scheduler/heartbeats/outcome.h"
#include "services/scheduler/heartbeats/wakes.h"

#define SELECT_HEARTBEATS                                                                          \
    "SELECT h.id, a.name, CASE WHEN paused_reason IS NOT NULL THEN 'paused'"                       \
    "  WHEN run_id IS NOT NULL THEN 'beating' WHEN next_at IS NULL THEN 'idle' ELSE 'scheduled'"   \
    "  END AS status, " HEARTBEAT_COLUMNS ", has_work, next_at, paused_reason, failures,"          \
    " (SELECT count(*) FROM wakes WHERE heartbeat_id = h.id) AS wakes, run_id,"                    \
    " coalesce(chat_id, own_chat_id) AS alerts_chat_id, last_outcome, last_at, last_run_id,"       \
    " last_error, h.id AS _cursor FROM heartbeats h JOIN agents a USING (id)"

static const Shape heartbeat_shape = {
    .name = "Heartbeat",
    .columns = "name status every_seconds next_at last_outcome wakes",
    .whole = true,
    .fields = FIELDS(
        { "id", FIELD_ID, .about = "Its agent's." },
        { "name", FIELD_TEXT, .about = "Its agent's." },
        { "status", FIELD_TEXT, .choices = "scheduled beating idle paused",
          .about = "It is idle while it has no work and no wakes." },
        HEARTBEAT_FIELDS,
        { "has_work", FIELD_BOOLEAN, .about = "Whether its checklist has an open item." },
        { "next_at", FIELD_TIME, .nullable = true, .about = "When it is to beat next." },
        { "paused_reason", FIELD_TEXT, .nullable = true, .about = "Why it is paused." },
        { "failures", FIELD_INTEGER, .about = "How many beats in a row have failed, up to 5." },
        { "wakes", FIELD_INTEGER, .about = "How many no beat has completed with yet." },
        { "run_id", FIELD_ID, .nullable = true, .about = "The beat that is under way." },
        { "alerts_chat_id", FIELD_ID, .nullable = true,
          .about = "The chat in which it beats; null until its own has been made." },
        { "last_outcome", FIELD_TEXT, .nullable = true,
          .choices = "quiet alert failed aborted skipped", .about = "How its last beat went." },
        { "last_at", FIELD_TIME, .nullable = true, .about = "When that was." },
        { "last_run_id", FIELD_ID, .nullable = true, .about = "That beat's run, if it had one." },
        { "last_error", FIELD_TEXT, .nullable = true, .about = "Why that beat did not complete." }),
};

static const Shape heartbeat_input = {
    .fields = FIELDS({ "agent_id", FIELD_ID, .about = "One of your agents." }, HEARTBEAT_FIELDS),
};

static const Shape wake_input = {
    .fields = FIELDS({ "text", FIELD_TEXT, .max = MAX_WAKE_CHARS, .about = "What has happened." }),
};

static const Shape wake_receipt = {
    .fields = FIELDS({ "next_at", FIELD_TIME, .nullable = true,
                       .about = "When it is to beat; null while it is paused or beating." }),
};

/* Settings */

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_HEARTBEATS " WHERE h.owner_id = $1 AND h.id = $2",
                           DB_ARGS(request->user.text, id), "heartbeat", error);
}

static json_t *store(Request *request, const char *id, const json_t *settings, GError **error)
{
    return heartbeat_set(request->db, request->user.text, id, settings, error)
               ? fetch(request, id, error)
               : NULL;
}

static json_t *set_heartbeat(Request *request, GError **error)
{
    const char *id = request_text(request, "agent_id");
    g_autoptr(PGresult) agent = db_query_one(
        request->db, "SELECT FROM agents WHERE owner_id = $1 AND id = $2 FOR KEY SHARE",
        DB_ARGS(request->user.text, id), "agent of yours", error);
    return agent ? store(request, id, request->input, error) : NULL;
}

static json_t *list_heartbeats(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_HEARTBEATS " WHERE h.owner_id = $3 AND h.id > " SQL_AFTER_CURSOR
                                        " ORDER BY h.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_heartbeat(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static Heartbeat *lock(Request *request, GError **error)
{
    return heartbeat_lock(request->db, request->user.text, request->id.text, error);
}

static json_t *update_heartbeat(Request *request, GError **error)
{
    g_autoptr(Heartbeat) heartbeat = lock(request, error);
    json_auto_t *settings = heartbeat ? get_heartbeat(request, error) : NULL;
    if (!settings)
        return NULL;
    json_object_update(settings, request->input);
    return store(request, heartbeat->id, settings, error);
}

static json_t *delete_heartbeat(Request *request, GError **error)
{
    json_auto_t *record = get_heartbeat(request, error);
    return record && heartbeat_remove(request->db, request->user.text, request->id.text, error)
               ? g_steal_pointer(&record)
               : NULL;
}

/* Controls */

static json_t *save(Request *request, const Heartbeat *heartbeat, GError **error)
{
    heartbeat_save(request->db, heartbeat);
    alarm_after_commit(request->db);
    return get_heartbeat(request, error);
}

static json_t *pause_heartbeat(Request *request, GError **error)
{
    g_autoptr(Heartbeat) heartbeat = lock(request, error);
    if (!heartbeat || !run_abort_beat(request->db, heartbeat->run.text, error))
        return NULL;
    heartbeat->paused_reason = heartbeat->paused_reason ?: "It was paused by hand.";
    heartbeat->asked = false;
    return outcome_collect(request->db, heartbeat, error) ? save(request, heartbeat, error) : NULL;
}

static json_t *resume_heartbeat(Request *request, GError **error)
{
    g_autoptr(Heartbeat) heartbeat = lock(request, error);
    if (!heartbeat)
        return NULL;
    db_defer(request->db, "UPDATE heartbeats SET spent = 0 WHERE id = $1", DB_ARGS(heartbeat->id),
             NULL);
    heartbeat->paused_reason = NULL;
    heartbeat->failures = 0;
    heartbeat->held_until = 0;
    return save(request, heartbeat, error);
}

static json_t *beat_now(Request *request, GError **error)
{
    g_autoptr(Heartbeat) heartbeat = lock(request, error);
    if (!heartbeat || !outcome_collect(request->db, heartbeat, error))
        return NULL;
    if (heartbeat_is_beating(heartbeat))
        return fail_null(error, APP_ERROR_CONFLICT, "A beat is under way already.");
    if (!heartbeat->has_work && heartbeat->woken_at == NEVER)
        return fail_null(
            error, APP_ERROR_CONFLICT,
            "There is nothing to do: the checklist has no open item, and there is no wake.");
    heartbeat->asked = true;
    heartbeat->held_until = 0;
    return save(request, heartbeat, error);
}

/* Wakes */

typedef struct {
    Request *request;
    int depth;
    json_t *receipt;
} Waking;

static bool add_wake(Db *db, void *data, GError **error)
{
    Waking *waking = data;
    Request *request = waking->request;
    g_autoptr(Heartbeat) heartbeat = lock(request, error);
    if (!heartbeat)
        return false;
    if (request->by_agent && g_str_equal(request->run.text, heartbeat->run.text))
        return fail(error, APP_ERROR_FORBIDDEN,
                    NOT_DONE ": a beat cannot wake its own agent. Deal with it now.");
    if (!wakes_add(db, heartbeat, request_text(request, "text"), waking->depth, error))
        return false;

    /* The caller may be an agent in a shared chat, so it is shown nothing else of the record. */
    json_auto_t *record = save(request, heartbeat, error);
    json_object_set(waking->receipt, "next_at", json_object_get(record, "next_at"));
    return record && audit_success(request, NULL, error);
}

static json_t *wake(Request *request, GError **error)
{
    if (text_is_blank(request_text(request, "text")))
        return fail_null(error, APP_ERROR_INVALID, "text must say what has happened.");
    json_auto_t *receipt = json_object();
    Waking waking = { .request = request, .receipt = receipt };
    bool woken =
        chain_depth_after(request->db, request->run.text, "a beat", &waking.depth, error) &&
        db_transact(request->db, add_wake, &waking, error);
    return woken ? g_steal_pointer(&receipt) : NULL;
}

const Operation heartbeat_operations[] = {
    { "POST", "/api/heartbeats", "heartbeats set", ACCESS_MEMBER, set_heartbeat,
      "Give an agent a heartbeat, or replace all of its settings", .body = &heartbeat_input,
      .output = &heartbeat_shape, .transaction = true },
    { "GET", "/api/heartbeats", "heartbeats list", ACCESS_VIEWER, list_heartbeats,
      "List your agents' heartbeats", .query = &page_query, .output = &heartbeat_shape,
      .list = true, .tool = true },
    { "GET", "/api/heartbeats/{id}", "heartbeats get", ACCESS_VIEWER, get_heartbeat,
      "Show an agent's heartbeat, and how it is doing", .output = &heartbeat_shape },
    { "PATCH", "/api/heartbeats/{id}", "heartbeats update", ACCESS_MEMBER, update_heartbeat,
      "Change some of a heartbeat's settings", .body = &heartbeat_settings,
      .output = &heartbeat_shape, .transaction = true },
    { "POST", "/api/heartbeats/{id}/wake", "heartbeats wake", ACCESS_MEMBER, wake,
      "Tell an agent of an event, which brings its next heartbeat forward", .body = &wake_input,
      .output = &wake_receipt, .status = 202, .tool = true },
    { "POST", "/api/heartbeats/{id}/beat", "heartbeats beat", ACCESS_MEMBER, beat_now,
      "Beat once now, even if it is paused or out of hours", .output = &heartbeat_shape,
      .status = 202, .transaction = true },
    { "POST", "/api/heartbeats/{id}/pause", "heartbeats pause", ACCESS_MEMBER, pause_heartbeat,
      "Stop a heartbeat, and keep its settings and wakes", .output = &heartbeat_shape,
      .transaction = true },
    { "POST", "/api/heartbeats/{id}/resume", "heartbeats resume", ACCESS_MEMBER, resume_heartbeat,
      "Let a heartbeat go on after a pause or failures", .output = &heartbeat_shape,
      .transaction = true },
    { "DELETE", "/api/heartbeats/{id}", "heartbeats delete", ACCESS_MEMBER, delete_heartbeat,
      "Remove a heartbeat; its chat stays", .transaction = true },
    { 0 },
};
