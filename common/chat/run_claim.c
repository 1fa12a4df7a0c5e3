/* run_claim.c - How a queued run gets to a worker. */
#include "common/chat/run_state.h"

/* A row that is locked is being written just now; it must not hold up the others' renewal. */
const Queue run_queue = {
    .name = "runs",
    .renew_sql =
        "WITH held AS (SELECT id, lease FROM runs WHERE status = 'running' AND lease = ANY ($1)),"
        " renewed AS (UPDATE runs SET deadline = in_ms($2) WHERE id IN ("
        "  SELECT id FROM runs WHERE status = 'running' AND lease = ANY ($1)"
        "  FOR NO KEY UPDATE SKIP LOCKED))"
        " SELECT unnest($1::uuid[]) AS lease EXCEPT SELECT lease FROM held",
};

typedef struct {
    const Job *job;
    bool last_try;
    Run *run;
    ClaimResult result;
} Claim;

static Run run_of(const RunState *state, const Job *job)
{
    return (Run){
        .id = job->id,
        .lease = job->lease,
        .chat = state->chat.id,
        .owner = state->chat.person,
        .turn = state->turn,
        .draft = state->draft,
        .max_output_tokens = state->max_output_tokens,
        .compacts = state->compacts,
        .origin = state->origin,
        .standalone = state->standalone,
        .has_conversation = state->conversation.text[0] != '\0',
        .progress = state->progress,
    };
}

static void start(Db *db, RunState *state, const Job *job)
{
    state->draft = ++state->chat.version;
    db_defer(db,
             "UPDATE runs r SET status = 'running', in_history = $5, version = $2, draft = $2,"
             " lease = $3, deadline = in_ms($4), started_at = coalesce(started_at, now())"
             " WHERE id = $1" RETURNING_RUN,
             DB_ARGS(job->id.text, DB_INT(state->draft), job->lease.text, DB_INT(settings.lease_ms),
                     DB_BOOL(run_enters_history(state->origin, state->compacts))),
             run_announce);
    chat_save(db, &state->chat);
}

typedef struct {
    Run run; /* first, since it is what the worker is given */
    Job *job;
} Handover;

static void hand_over(bool committed, void *data)
{
    Handover *handover = data;
    if (committed) {
        job_begin(handover->job, handover);
    } else {
        job_drop(handover->job);
        g_free(handover);
    }
}

void run_hand_over(Db *db, const RunState *state, Job *job)
{
    Handover *handover = g_new(Handover, 1);
    *handover = (Handover){ run_of(state, job), job };
    db_finally(db, hand_over, handover);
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
        start(db, &state, claim->job);
        *claim->run = run_of(&state, claim->job);
    }
    return true;
}

ClaimResult run_claim(Db *db, const Job *job, bool last_try, Run *run, GError **error)
{
    if (job->claim) {
        *run = *(const Run *)job->claim;
        return CLAIM_WON;
    }
    Claim claim = { job, last_try, run, CLAIM_FAILED };
    g_autoptr(GError) cause = NULL;
    if (db_transact(db, try_claim, &claim, &cause))
        return claim.result;
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return CLAIM_NOTHING;
    g_propagate_error(error, g_steal_pointer(&cause));
    return CLAIM_FAILED;
}

bool run_reoffer(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE runs SET deadline = in_ms($1) WHERE id IN (SELECT id FROM runs"
                 " WHERE finished_at IS NULL AND status = 'queued' AND deadline < now()"
                 " FOR NO KEY UPDATE SKIP LOCKED) RETURNING id, owner_id AS user_id",
                 DB_ARGS(PICKUP_MS), error);
    if (rows)
        run_offer(rows);
    return rows != NULL;
}
