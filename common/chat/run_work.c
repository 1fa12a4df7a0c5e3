#include "common/chat/run_work.h"

#include "common/chat/run_state.h"

/* A row that is locked is being written just now; it must not hold up the others' renewal. */
const Queue run_queue = {
    .name = "runs",
    .renew_sql =
        "WITH held AS (SELECT id, lease FROM runs WHERE status = 'running' AND lease = ANY ($1)),"
        " renewed AS (UPDATE runs SET deadline = " SQL_IN_MS(
            "$2") " WHERE id IN ("
                  "  SELECT id FROM runs WHERE status = 'running' AND lease = ANY ($1)"
                  "  FOR NO KEY UPDATE SKIP LOCKED))"
                  " SELECT unnest($1::uuid[]) AS lease EXCEPT SELECT lease FROM held",
};

/* Claiming */

typedef struct {
    const Job *job;
    bool last_try;
    Run *run;
    ClaimResult result;
} Claim;

static void start(Db *db, RunState *state, const Job *job, Run *run)
{
    *run = (Run){
        .id = job->id,
        .lease = job->lease,
        .chat = state->chat.id,
        .owner = state->chat.owner,
        .turn = state->turn,
        .draft = ++state->chat.version,
        .max_output_tokens = state->max_output_tokens,
    };
    db_defer(db,
             "UPDATE runs r SET status = 'running', in_history = true, version = $2, draft = $2,"
             " lease = $3, deadline = " SQL_IN_MS("$4") ", started_at = coalesce(started_at, now())"
                                                        " WHERE id = $1" RETURNING_RUN,
             DB_ARGS(run->id.text, DB_INT(run->draft), run->lease.text, DB_INT(settings.lease_ms)),
             run_announce);
    chat_save(db, &state->chat);
}

static bool try_claim(Db *db, void *data, GError **error)
{
    Claim *claim = data;
    RunState state;
    if (!run_lock(db, NULL, claim->job->id.text, &state, error))
        return false;

    if (!run_is(&state, "queued") || !state.due) {
        claim->result = CLAIM_NOTHING;
    } else if (state.crashes == MAX_CRASHES - 1 && !claim->last_try) {
        claim->result = CLAIM_LAST_TRY;
    } else {
        claim->result = CLAIM_WON;
        start(db, &state, claim->job, claim->run);
    }
    return true;
}

ClaimResult run_claim(Db *db, const Job *job, bool last_try, Run *run, GError **error)
{
    Claim claim = { job, last_try, run, CLAIM_FAILED };
    g_autoptr(GError) cause = NULL;
    if (db_transact(db, try_claim, &claim, &cause))
        return claim.result;
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return CLAIM_NOTHING;
    g_propagate_error(error, g_steal_pointer(&cause));
    return CLAIM_FAILED;
}

/* Reporting */

static const char *status_after(const RunState *state, Outcome outcome)
{
    static const char *const statuses[] = {
        [OUTCOME_AGAIN] = "running",
        [OUTCOME_COMPLETED] = "completed",
        [OUTCOME_FAILED] = "failed",
        [OUTCOME_INTERRUPTED] = "queued",
    };
    return run_is(state, "cancelled") ? "cancelled" : statuses[outcome];
}

/* Any turn that the model has not answered may be the one that it cannot take. */
static void set_aside_unanswered(Db *db, const Chat *chat)
{
    db_defer(
        db,
        "UPDATE runs SET in_history = false WHERE chat_id = $1 AND in_history AND turn > ("
        " SELECT coalesce(max(turn), 0) FROM messages WHERE chat_id = $1 AND role = 'assistant')",
        DB_ARGS(chat->id.text), NULL);
}

/* Moves a leased run to its next status, and leaves that in state. */
static void record(Db *db, RunState *state, const char *id, const RunReport *report)
{
    Chat *chat = &state->chat;
    g_strlcpy(state->status, status_after(state, report->outcome), sizeof state->status);
    bool failed = run_is(state, "failed");
    bool goes_on = run_is(state, "running") || run_is(state, "queued");

    if (run_is(state, "completed")) {
        NewMessage reply = report->reply;
        reply.run_id = id;
        reply.turn = state->turn;
        reply.draft = state->draft;
        reply.role = "assistant";
        message_add(db, chat, &reply);
    }
    chat->version++;
    chat->spend = report->spend;
    if (run_is(state, "running"))
        state->draft = chat->version;

    db_defer(db,
             "UPDATE runs r SET status = $2::run_status, version = $3, draft = $4, crashes = $5,"
             " notice = $6, error = $7, partial_text = coalesce($8, ''),"
             " input_tokens = input_tokens + $9,"
             " output_tokens = output_tokens + $10, nano_usd = nano_usd + $11,"
             " unpriced = unpriced OR $12, lease = CASE $2 WHEN 'running' THEN lease END,"
             " deadline = CASE $2 WHEN 'running' THEN deadline WHEN 'queued' THEN " SQL_IN_MS(
                 "$13") " END,"
                        " finished_at = CASE WHEN $2 NOT IN ('running', 'queued')"
                        "  THEN coalesce(finished_at, now()) END"
                        " WHERE id = $1" RETURNING_RUN,
             DB_ARGS(id, state->status, DB_INT(chat->version), DB_INT(state->draft),
                     DB_INT(state->crashes), goes_on ? report->cause : NULL,
                     failed ? report->cause : NULL,
                     failed || run_is(state, "cancelled") ? report->reply.text : NULL,
                     DB_INT(report->spend.input_tokens), DB_INT(report->spend.output_tokens),
                     DB_INT(report->spend.nano_usd), DB_BOOL(report->spend.unpriced), PICKUP_MS),
             run_announce);
    if (failed && report->leaves_history)
        set_aside_unanswered(db, chat);
    if (!goes_on)
        run_advance(db, state);
    chat_save(db, chat);
}

typedef struct {
    const Run *run;
    const RunReport *report;
    RunState state;
} Reporting;

static bool try_report(Db *db, void *data, GError **error)
{
    Reporting *reporting = data;
    const Run *run = reporting->run;
    if (!run_lock(db, NULL, run->id.text, &reporting->state, error))
        return false;
    if (!g_str_equal(reporting->state.lease.text, run->lease.text))
        return fail(error, APP_ERROR_CANCELLED, "The lease was lost.");

    /* A newer draft means that this report was recorded, and only the commit's answer was lost. */
    if (reporting->state.draft == run->draft)
        record(db, &reporting->state, run->id.text, reporting->report);
    return true;
}

bool run_report(Db *db, Run *run, const RunReport *report, GError **error)
{
    Reporting reporting = { .run = run, .report = report };
    g_autoptr(GError) cause = NULL;
    if (db_transact(db, try_report, &reporting, &cause)) {
        run->draft = reporting.state.draft;
        return !run_is(&reporting.state, "cancelled") ||
               fail(error, APP_ERROR_CANCELLED, "The run was cancelled.");
    }
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return fail(error, APP_ERROR_CANCELLED, CHAT_DELETED);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Recovering */

static bool try_recover(Db *db, void *id, GError **error)
{
    RunState state;
    if (!run_lock(db, NULL, id, &state, error))
        return false;
    if (!run_is(&state, "running") || !state.overdue)
        return true;

    RunReport report = { .outcome = OUTCOME_INTERRUPTED };
    if (++state.crashes >= MAX_CRASHES) {
        report.outcome = OUTCOME_FAILED;
        report.leaves_history = true;
        report.cause = "The server stopped each time that it worked on this message, so Covey has "
                       "set it aside. Retry it, or ask an admin to read the server's log.";
    }
    g_message("run %s lost its worker (%d of %d)", (const char *)id, state.crashes, MAX_CRASHES);
    record(db, &state, id, &report);
    return true;
}

bool run_recover_lapsed(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT id FROM runs WHERE status = 'running' AND deadline < now()", DB_NO_ARGS, error);
    if (!rows)
        return false;

    /* One run that cannot be recovered must not stand in front of the rest. */
    for (int row = 0; row < PQntuples(rows); row++) {
        Id id = id_from(row_text(rows, row, "id"));
        g_autoptr(GError) cause = NULL;
        if (!db_transact(db, try_recover, id.text, &cause))
            g_warning("cannot recover run %s: %s", id.text, cause->message);
    }
    return true;
}

bool run_reoffer(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE runs SET deadline = " SQL_IN_MS(
                     "$1") " WHERE id IN (SELECT id FROM runs"
                           " WHERE finished_at IS NULL AND status = 'queued' AND deadline < now()"
                           " FOR NO KEY UPDATE SKIP LOCKED) RETURNING id",
                 DB_ARGS(PICKUP_MS), error);
    if (rows)
        run_offer(rows);
    return rows != NULL;
}
