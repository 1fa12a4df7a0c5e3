#include "services/scheduler/heartbeats/outcome.h"

#include "common/chat/run.h"
#include "common/notification.h"
#include "common/text.h"
#include "services/scheduler/allowance.h"
#include "services/scheduler/heartbeats/wakes.h"

enum {
    MAX_FAILURES = 5,
    MAX_BACKOFF_MS = 4 * 60 * 60 * 1000,
    MAX_RESPITE_MS = 60 * 1000,
    CAUSE_CHARS = 300,
};

static const char *const outcome_names[] = {
    [BEAT_QUIET] = "quiet",     [BEAT_ALERT] = "alert",     [BEAT_FAILED] = "failed",
    [BEAT_ABORTED] = "aborted", [BEAT_SKIPPED] = "skipped",
};

static bool back_off(Db *db, Heartbeat *heartbeat, const char *why, GError **error)
{
    heartbeat->failures = MIN(heartbeat->failures + 1, MAX_FAILURES);
    heartbeat->held_until =
        heartbeat->now + MIN(heartbeat->every_ms << heartbeat->failures, MAX_BACKOFF_MS);
    if (heartbeat->failures < MAX_FAILURES || heartbeat->paused_reason)
        return true;

    g_autofree char *cause = text_summary(why, CAUSE_CHARS);
    g_autofree char *path = g_strconcat("/agents/", heartbeat->id, NULL);
    g_autofree char *text =
        g_strdup_printf("The heartbeat of %s failed %d times in a row, and is paused. %s",
                        heartbeat->name, MAX_FAILURES, cause);
    heartbeat->paused_reason = "It kept failing.";
    return notification_add(db, heartbeat->owner_id, text, path, error);
}

bool outcome_note(Db *db, Heartbeat *heartbeat, BeatOutcome outcome, const char *why,
                  GError **error)
{
    bool completed = outcome == BEAT_QUIET || outcome == BEAT_ALERT;
    db_defer(
        db,
        "UPDATE heartbeats SET last_outcome = $2::beat_outcome, last_error = $3, last_at = now(),"
        " last_run_id = run_id, alert_run_id = CASE $2::beat_outcome WHEN 'alert' THEN run_id ELSE alert_run_id END"
        " WHERE id = $1",
        DB_ARGS(heartbeat->id, outcome_names[outcome], why), NULL);
    heartbeat->run = (Id){ 0 };
    if (!wakes_settle(db, heartbeat, completed, error))
        return false;

    if (outcome == BEAT_FAILED)
        return back_off(db, heartbeat, why, error);
    if (completed)
        heartbeat->failures = 0;
    else /* or the wakes that it kept would start another beat at once */
        heartbeat->held_until = heartbeat->now + MIN(heartbeat->every_ms, MAX_RESPITE_MS);
    return true;
}

static bool charge(Db *db, Heartbeat *heartbeat, GError **error)
{
    g_autoptr(PGresult) charged =
        db_query(db,
                 SQL_CHARGE("heartbeats") " RETURNING every_seconds < 86400 AND " SQL_IS_OVERSPENT
                                          " AS is_over",
                 DB_ARGS(heartbeat->id, heartbeat->run.text), error);
    if (PQntuples(charged) == 0 || !row_bool(charged, 0, "is_over") || heartbeat->paused_reason)
        return charged != NULL;

    g_autofree char *path = g_strconcat("/agents/", heartbeat->id, NULL);
    g_autofree char *text =
        g_strdup_printf("The heartbeat of %s is paused. " ALLOWANCE_IS_SPENT, heartbeat->name);
    heartbeat->paused_reason = ALLOWANCE_IS_SPENT;
    return notification_add(db, heartbeat->owner_id, text, path, error);
}

bool outcome_collect(Db *db, Heartbeat *heartbeat, GError **error)
{
    if (!heartbeat_is_beating(heartbeat))
        return true;
    g_autoptr(PGresult) run =
        db_query(db,
                 "SELECT chat_id, status, quiet, coalesce(error, notice) AS why,"
                 " finished_at IS NULL AS is_open FROM runs WHERE id = $1",
                 DB_ARGS(heartbeat->run.text), error);
    if (!run)
        return false;
    if (PQntuples(run) == 0)
        return outcome_note(db, heartbeat, BEAT_ABORTED, CHAT_DELETED, error);
    if (row_bool(run, 0, "is_open"))
        return true;
    if (!charge(db, heartbeat, error))
        return false;

    const char *status = row_text(run, 0, "status");
    bool is_quiet = row_bool(run, 0, "quiet");
    if (is_quiet)
        run_prune_beats(db, row_text(run, 0, "chat_id"));
    if (g_str_equal(status, "completed"))
        return outcome_note(db, heartbeat, is_quiet ? BEAT_QUIET : BEAT_ALERT, NULL, error);
    return outcome_note(db, heartbeat, g_str_equal(status, "failed") ? BEAT_FAILED : BEAT_ABORTED,
                        row_text(run, 0, "why"), error);
}
