/* controls.c - Running, pausing and resuming a schedule, and seeing what it has done. */
#include "common/api/page.h"
#include "services/scheduler/operations.h"
#include "services/scheduler/schedules/records.h"

static json_t *run_now(Request *request, GError **error)
{
    Firing firing;
    g_autoptr(PGresult) rows = schedule_lock(request, &firing, error);
    if (!rows)
        return NULL;
    const char *refusal = firing_text(&firing, "held") ?: firing_text(&firing, "broken");
    if (refusal)
        return fail_null(error, APP_ERROR_CONFLICT, "%s", refusal);
    if (firing.n_open >= MAX_OPEN_RUNS)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "A schedule may have at most %d runs waiting. Let some finish.",
                         MAX_OPEN_RUNS);

    Id occurrence;
    if (!firing_run_now(&firing, &occurrence, error))
        return NULL;
    firing_save(&firing, row_int(rows, 0, "next_at") ?: NEVER);
    schedule_announce(request->db, firing.owner_id, firing.id);
    return occurrence_fetch(request->db, occurrence.text, error);
}

static PGresult *lock_unfinished(Request *request, Firing *firing, GError **error)
{
    g_autoptr(PGresult) rows = schedule_lock(request, firing, error);
    if (rows && firing->due_at == NEVER)
        return fail_null(
            error, APP_ERROR_CONFLICT,
            "That schedule has no occurrence left. Change its timing to give it more.");
    return g_steal_pointer(&rows);
}

static json_t *pause_schedule(Request *request, GError **error)
{
    Firing firing;
    g_autoptr(PGresult) rows = lock_unfinished(request, &firing, error);
    if (!rows)
        return NULL;
    firing_save(&firing, NEVER);
    return schedule_fetch(request, firing.id, error);
}

/* One that occurs only once has nothing else to go on to, so it runs late instead. */
static json_t *resume_schedule(Request *request, GError **error)
{
    Firing firing;
    g_autoptr(PGresult) rows = lock_unfinished(request, &firing, error);
    if (!rows)
        return NULL;
    if (firing_text(&firing, "broken"))
        return fail_null(error, APP_ERROR_CONFLICT, "%s Change the schedule first.",
                         firing_text(&firing, "broken"));

    if (firing_is(&firing, "status", "paused")) {
        if (timing_repeats(&firing.timing))
            firing_pass_over(&firing, INT64_MAX, "skipped", "It was paused.");
        db_defer(request->db, "UPDATE schedules SET problem = NULL, spent = 0 WHERE id = $1",
                 DB_ARGS(firing.id), NULL);
        firing_save(&firing, MAX(firing.due_at, firing.now));
        schedule_announce(request->db, firing.owner_id, firing.id);
    }
    return schedule_fetch(request, firing.id, error);
}

const Operation schedule_control_operations[] = {
    { "POST", "/api/schedules/{id}/run", "schedules run", ACCESS_MEMBER, run_now,
      "Run a schedule now, apart from its timing", .output = &occurrence_shape, .status = 202,
      .transaction = true },
    { "POST", "/api/schedules/{id}/pause", "schedules pause", ACCESS_MEMBER, pause_schedule,
      "Stop a schedule from firing until it is resumed", .output = &schedule_shape, .tool = true,
      .transaction = true },
    { "POST", "/api/schedules/{id}/resume", "schedules resume", ACCESS_MEMBER, resume_schedule,
      "Let a paused schedule fire again", .output = &schedule_shape, .transaction = true },
    { "GET", "/api/schedules/{id}/history", "schedules history", ACCESS_VIEWER, occurrence_list,
      "List what became of each occurrence, newest first", .query = &page_query,
      .output = &occurrence_shape, .list = true },
    { 0 },
};
