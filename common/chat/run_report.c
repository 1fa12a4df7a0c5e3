/* run_report.c - Moves a running run on: at its worker's word, or because its worker is gone. */
#include "common/audit.h"
#include "common/chat/run_state.h"
#include "common/event.h"
#include "common/settings.h"

static const char *status_after(const RunState *state, Outcome outcome)
{
    static const char *const statuses[] = {
        [OUTCOME_CONTINUES] = "running",  [OUTCOME_COMPLETED] = "completed",
        [OUTCOME_FAILED] = "failed",      [OUTCOME_PARKED] = "waiting",
        [OUTCOME_INTERRUPTED] = "queued",
    };
    return run_is(state, "cancelled") ? "cancelled" : statuses[outcome];
}

static void add_model_call(Db *db, RunState *state, const ModelUse *call)
{
    const Spend *spend = &call->spend;
    state->chat.spend = *spend;
    if (!call->is_summary && !state->standalone)
        state->chat.context_used = spend->input_tokens + spend->output_tokens;
    if (call->error)
        db_defer(db, "INSERT INTO call_failures VALUES ($1, $2, $3)",
                 DB_ARGS(call->id.text, state->chat.id.text, call->error), NULL);
}

static void audit_tool(Db *db, const RunState *state, const char *tool)
{
    json_auto_t *details = json_pack("{s:s}", "tool", tool);
    const AuditEntry entry = {
        .action = "tools use",
        .user_id = state->chat.person.text,
        .run_id = state->id.text,
        .subject_id = state->chat.id.text,
        .details = details,
    };
    audit_add(db, &entry, NULL); /* a failure comes with the commit */
}

static const char *last_reply(const RunReport *report)
{
    const NewMessage *last =
        report->n_messages > 0 ? &report->messages[report->n_messages - 1] : NULL;
    return last && !last->call_id ? last->text : NULL;
}

static void add_work(Db *db, RunState *state, const RunReport *report)
{
    for (size_t i = 0; i < report->n_messages; i++) {
        NewMessage message = report->messages[i];
        message.run_id = state->id.text;
        message.turn = state->turn;
        message.draft = message.call_id ? 0 : state->draft;
        message_add(db, &state->chat, &message);
        run_deliver_message(db, state, &message);
    }
    if (report->compaction) {
        compaction_add(db, &state->chat, state->turn, report->compaction);
        state->chat.context_used = state->standalone ? 0 : report->compaction->tokens_left;
    }
    if (report->begins_tool)
        audit_tool(db, state, report->begins_tool);
    if (report->approval) {
        const Id id = approval_open(db, &state->chat, state->id.text, state->turn, report->approval,
                                    report->wait.milliseconds);
        run_deliver_approval(db, state, &id);
        if (state->subscribes)
            event_approval_requested(db, id.text);
    }
    if (run_is(state, "waiting") && report->wait.kind == WAIT_ANSWER)
        run_deliver_notice(db, state, "", report->wait.notice);
    if (run_is(state, "failed") && origin_converses(state->origin))
        run_deliver_failure(db, state, report);
    if (run_is(state, "completed") && state->origin == ORIGIN_HEARTBEAT)
        run_close_beat(db, state, last_reply(report));
}

/* Any turn since the last good reply may be the one that the model cannot take. One that has used
 * tools is worth more, and goes only if the turn after it is refused as well. */
static void set_aside_unanswered(Db *db, const RunState *state)
{
    db_defer(
        db,
        "UPDATE runs SET in_history = false WHERE chat_id = $1 AND in_history AND turn > ("
        " SELECT coalesce(max(turn), 0) FROM messages WHERE chat_id = $1 AND role = 'assistant'"
        " AND turn NOT IN (SELECT turn FROM runs WHERE chat_id = $1 AND refused))",
        DB_ARGS(state->chat.id.text), NULL);
    db_defer(db, "UPDATE runs SET refused = true WHERE id = $1", DB_ARGS(state->id.text), NULL);
}

/* This renews the lease too, since the usual renewal passes over a row that is being written. */
static void update_run(Db *db, const RunState *state, const RunReport *report)
{
    static const char *const waits[] = {
        [WAIT_APPROVAL] = "approval", [WAIT_ANSWER] = "answer",       [WAIT_TIMER] = "timer",
        [WAIT_WORKERS] = "workers",   [WAIT_TERMINALS] = "terminals",
    };
    const Spend *spend = &report->call.spend;
    bool waiting = run_is(state, "waiting");
    const char *notice = waiting ? report->wait.notice : report->cause;
    const char *wake_ms = waiting ? DB_INT(report->wait.milliseconds) : NULL;

    db_defer(
        db,
        "UPDATE runs r SET status = $2::run_status, version = $3, draft = $4, crashes = $5,"
        " notice = CASE $2 WHEN 'cancelled' THEN notice ELSE $6 END,"
        " error = $7, provider_fault = $20, budget_refusal = $21, partial_text = coalesce($8, ''),"
        " input_tokens = input_tokens + $9, output_tokens = output_tokens + $10,"
        " nano_usd = nano_usd + $11, unpriced = unpriced OR $12,"
        " steps = $13, worked_ms = $14, started_call = nullif($15, ''), waiting_for = $16,"
        " lease = CASE $2 WHEN 'running' THEN lease END,"
        " deadline = in_ms(CASE $2 WHEN 'running' THEN $19::integer ELSE $17 END),"
        " finished_at = CASE WHEN $18 THEN coalesce(finished_at, now()) END"
        " WHERE id = $1" RETURNING_RUN,
        DB_ARGS(state->id.text, state->status, DB_INT(state->chat.version), DB_INT(state->draft),
                DB_INT(state->crashes), run_has_ended(state) ? NULL : notice,
                run_is(state, "failed") ? report->cause : NULL,
                run_has_ended(state) && !run_is(state, "completed") ? report->partial_text : NULL,
                DB_INT(spend->input_tokens), DB_INT(spend->output_tokens), DB_INT(spend->nano_usd),
                DB_BOOL(spend->unpriced), DB_INT(state->progress.steps),
                DB_INT(state->progress.worked_ms), state->progress.started_call,
                waiting ? waits[report->wait.kind] : NULL,
                run_is(state, "queued") ? PICKUP_MS : wake_ms, DB_BOOL(run_has_ended(state)),
                DB_INT(settings.lease_ms), run_is(state, "failed") ? report->provider_fault : NULL,
                run_is(state, "failed") ? report->budget_refusal : NULL),
        run_announce);
}

/* Moves a leased run to its next status, and leaves that in state. */
static void record(Db *db, RunState *state, const RunReport *report)
{
    g_strlcpy(state->status, status_after(state, report->outcome), sizeof state->status);
    if (report->call.id.text[0])
        add_model_call(db, state, &report->call);
    if (!run_is(state, "cancelled"))
        add_work(db, state, report);
    if (run_is(state, "failed"))
        run_dismiss_coding_agent(db, state);

    state->chat.version++;
    if (run_is(state, "running"))
        state->draft = state->chat.version;
    update_run(db, state, report);
    /* A cancelled run had its event when it was cancelled. */
    if (state->subscribes && run_has_ended(state) && !run_is(state, "cancelled") && !state->quiet)
        event_runs_ended(db, state->chat.id.text, state->chat.version - 1);

    if (run_is(state, "failed") && report->leaves_history && !state->standalone)
        set_aside_unanswered(db, state);
    if (run_has_ended(state) && state->others_open)
        run_advance(db, &state->chat);
    chat_save(db, &state->chat);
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
    RunState *state = &reporting->state;
    RunReport report = *reporting->report;

    if (!run_lock(db, NULL, run->id.text, state, error))
        return false;
    if (!g_str_equal(state->lease.text, run->lease.text))
        return fail(error, APP_ERROR_CANCELLED, "The lease was lost.");
    /* A newer draft means that this report was recorded, and only the commit's answer was lost. */
    if (state->draft != run->draft)
        return true;

    /* A message that is queued already ends the wait, as one sent a moment later would. */
    if (report.outcome == OUTCOME_PARKED && state->person_waits && run_is(state, "running")) {
        report.outcome = OUTCOME_COMPLETED;
        report.approval = NULL;
        if (!run_overtake(db, state, error))
            return false;
    }
    state->progress = run->progress;
    if (report.n_messages > 0)
        state->crashes = 0;
    record(db, state, &report);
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
    g_message("run %s lost its worker (%d of %d)", state.id.text, state.crashes, MAX_CRASHES);
    record(db, &state, &report);
    return true;
}

bool run_recover_lapsed(Db *db, GError **error)
{
    return run_sweep(db, "SELECT id FROM runs WHERE status = 'running' AND deadline < now()",
                     try_recover, error);
}
