#include "services/scheduler/schedules/due.h"

#include "common/settings.h"
#include "services/scheduler/allowance.h"
#include "services/scheduler/schedules/firing.h"
#include "services/scheduler/schedules/outcomes.h"

/* Runs start only at the commit, so a batch is queued before they compete with it for the CPU. */
enum { BATCH_SIZE = 500 };

#define WAS_MISSED "Covey was not able to start it on time."
#define STILL_GOING "An earlier run is still going."

/* One transaction's work. */
typedef struct {
    const char *only_id; /* or NULL, for whichever have been due longest */
    const char *failure; /* why that one could not be fired, which is now to be recorded */
    char *taken;         /* the ids that were locked, between commas */
} Batch;

static bool tell(const Firing *firing, const char *what, const char *why, GError **error)
{
    return outcomes_tell(firing->db, firing->rows, firing->row, what, why, error);
}

/* What has fallen due is recorded when it is resumed. */
static bool break_down(const Firing *firing, const char *why, GError **error)
{
    db_defer(firing->db, "UPDATE schedules SET problem = $2 WHERE id = $1",
             DB_ARGS(firing->id, why), NULL);
    firing_save(firing, NEVER);
    return tell(firing, "has paused", why, error);
}

/* With no later occurrence to make up for it, the owner must hear. */
static bool skip_all(Firing *firing, const char *why, GError **error)
{
    firing_pass_over(firing, INT64_MAX, "skipped", why);
    firing_save(firing, firing->due_at);
    return timing_repeats(&firing->timing) || tell(firing, "was skipped", why, error);
}

/* Late schedules get slots of their own, across the installation. One whose next occurrence comes
 * before its slot would have run then anyway, and leaves the slot to another. */
static bool wait_for_slot(const Firing *firing, GError **error)
{
    int64_t regular = timing_after(&firing->timing, firing->now);
    g_autoptr(PGresult) rows =
        db_query(firing->db,
                 "UPDATE catch_up SET slot = greatest(slot + $1::integer * interval '1 ms', now())"
                 " WHERE to_moment(slot) + $1 < $2::bigint RETURNING to_moment(slot) AS slot",
                 DB_ARGS(DB_INT(settings.catch_up_ms), DB_INT(regular)), error);
    if (rows)
        firing_save(firing, PQntuples(rows) > 0 ? row_int(rows, 0, "slot") : regular);
    return rows != NULL;
}

static bool run_backlog(Firing *firing, int64_t n_due, GError **error)
{
    bool runs_each = firing_is(firing, "missed", "each");
    int64_t n_runs = runs_each ? MIN(n_due, MAX_OPEN_RUNS - firing->n_open) : 1;
    if (firing_is(firing, "missed", "merge"))
        firing_pass_over(firing, n_due - n_runs, "merged", WAS_MISSED);
    else
        firing_pass_over(firing, n_due - n_runs, "skipped", WAS_MISSED);

    for (int64_t i = 0; i < n_runs; i++)
        if (!firing_run_due(firing, error))
            return false;
    firing_save(firing, firing->due_at);

    bool loop_expired = firing->due_at == NEVER && firing_is(firing, "kind", "loop");
    return !loop_expired || tell(firing, "has ended", "Type /loop again to go on.", error);
}

static bool fire(Firing *firing, GError **error)
{
    Span backlog = firing_backlog(firing);
    if (backlog.count == 0) { /* the database's clock was set back */
        firing_save(firing, firing->due_at);
        return true;
    }
    if (firing_text(firing, "held"))
        return skip_all(firing, firing_text(firing, "held"), error);
    if (firing_text(firing, "broken"))
        return break_down(firing, firing_text(firing, "broken"), error);
    if (row_bool(firing->rows, firing->row, "is_overspent") && timing_repeats(&firing->timing))
        return break_down(firing, ALLOWANCE_IS_SPENT, error);
    bool runs_alone = firing_is(firing, "overlap", "skip") && timing_repeats(&firing->timing);
    if (firing->n_open >= (runs_alone ? 1 : MAX_OPEN_RUNS))
        return skip_all(firing, STILL_GOING, error);
    if (firing_is(firing, "missed", "skip") && firing->now - backlog.last > LATE_MS)
        return skip_all(firing, WAS_MISSED, error);

    /* By next_at, so that slots which pass in a second outage are given out afresh. */
    if (firing->now - row_int(firing->rows, firing->row, "next_at") > LATE_MS)
        return wait_for_slot(firing, error);
    return run_backlog(firing, backlog.count, error);
}

/* One that can never start must not look healthy. */
static bool give_up(Firing *firing, const char *why, GError **error)
{
    return skip_all(firing, why, error) &&
           (!timing_repeats(&firing->timing) || outcomes_note(firing->db, firing->id, why, error));
}

static bool fire_row(Db *db, const Batch *batch, const PGresult *rows, int row, GError **error)
{
    Firing firing;
    g_autoptr(GError) unreadable = NULL;
    if (!firing_read(&firing, db, rows, row, &unreadable))
        return break_down(&firing, unreadable->message, error);
    return batch->failure ? give_up(&firing, batch->failure, error) : fire(&firing, error);
}

static bool fire_batch(Db *db, void *data, GError **error)
{
    Batch *batch = data;
    g_autoptr(PGresult) taken = db_query(
        db,
        "SELECT array_agg(id) AS ids, string_agg(id::text, ',') AS list FROM (SELECT id FROM schedules"
        " WHERE next_at <= now() AND id = coalesce($1, id) ORDER BY next_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED) due",
        DB_ARGS(batch->only_id, DB_INT(BATCH_SIZE)), error);
    if (!taken || !row_text(taken, 0, "ids"))
        return taken != NULL;
    g_free(batch->taken);
    batch->taken = g_strdup(row_text(taken, 0, "list"));

    g_autoptr(PGresult) rows = db_query(db, firing_sql, DB_ARGS(row_text(taken, 0, "ids")), error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (!fire_row(db, batch, rows, row, error))
            return false;
    return rows != NULL;
}

static void batch_clear(Batch *batch)
{
    g_free(batch->taken);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

/* Passes on a failure that is no row's fault. */
static bool is_outage(const Batch *batch, const GError *cause, GError **error)
{
    if (batch->taken && !error_is(cause, APP_ERROR_UNAVAILABLE))
        return false;
    g_propagate_error(error, g_error_copy(cause));
    return true;
}

static bool fire_alone(Db *db, const char *id, GError **error)
{
    g_auto(Batch) batch = { .only_id = id };
    g_autoptr(GError) cause = NULL;
    if (db_transact(db, fire_batch, &batch, &cause))
        return true;
    if (is_outage(&batch, cause, error))
        return false;

    g_message("cannot fire schedule %s: %s", id, cause->message);
    batch.failure = error_detail(cause);
    return db_transact(db, fire_batch, &batch, error);
}

/* A row that spoils its batch is found by taking them one at a time. */
static bool fire_due(Db *db, GError **error)
{
    g_auto(Batch) batch = { 0 };
    g_autoptr(GError) cause = NULL;
    if (db_transact(db, fire_batch, &batch, &cause))
        return true;
    if (is_outage(&batch, cause, error))
        return false;

    g_auto(GStrv) ids = g_strsplit(batch.taken, ",", 0);
    for (char **id = ids; *id; id++)
        if (!fire_alone(db, *id, error))
            return false;
    return true;
}

const ClockSource schedule_source = { "schedules", SELECT_WAIT " FROM schedules", fire_due };
