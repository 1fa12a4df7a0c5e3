/* run_work.h - A run as its worker sees it: claiming it, reporting on it, and recovery.
 *
 * A worker writes only through run_report(), which checks its lease in the same transaction.
 */
#pragma once

#include "common/chat/approval.h"
#include "common/chat/compaction.h"
#include "common/chat/run.h"
#include "common/redis/queue.h"

enum { MAX_CRASHES = 4, MAX_CALL_ID_BYTES = 128 };

extern const Queue run_queue;

/* How started_call begins once a run has been handed to a coding agent. */
#define CODING_MARK "coding agent "

/* How far a run has got. Its worker keeps this up, and each report stores it. */
typedef struct {
    int64_t steps;
    int64_t worked_ms;                        /* not counting time spent queued or parked */
    char started_call[MAX_CALL_ID_BYTES + 1]; /* the last that must not be repeated, or "" */
} RunProgress;

typedef struct {
    Id id;
    Id lease;
    Id chat;
    Id owner; /* the person for whom it acts */
    int64_t turn;
    int64_t draft; /* names the text of the model call in progress */
    int64_t max_output_tokens;
    bool compacts; /* its only job is to summarise the history */
    RunOrigin origin;
    bool standalone;
    bool has_conversation; /* on a chat platform, where its replies also go */
    RunProgress progress;
} Run;

typedef enum {
    CLAIM_WON,
    CLAIM_NOTHING,  /* it was taken, ended or deleted */
    CLAIM_LAST_TRY, /* not taken, because one more crash would fail it and last_try was false */
    CLAIM_FAILED,   /* error is set */
} ClaimResult;

ClaimResult run_claim(Db *db, const Job *job, bool last_try, Run *run, GError **error);

typedef enum {
    OUTCOME_CONTINUES, /* with a new draft */
    OUTCOME_COMPLETED,
    OUTCOME_FAILED,
    OUTCOME_PARKED,
    OUTCOME_INTERRUPTED, /* the worker gives it up: unless it was cancelled, it is queued again */
} Outcome;

typedef enum { WAIT_APPROVAL = 1, WAIT_ANSWER, WAIT_TIMER, WAIT_WORKERS, WAIT_TERMINALS } WaitKind;

/* What a parked run waits for, and for how long at most. */
typedef struct {
    WaitKind kind;
    int64_t milliseconds;
    const char *notice; /* what people are shown, such as the question; may be NULL */
} RunWait;

typedef struct {
    Id id; /* of its row in the ledger; "" if no call was made */
    bool is_summary;
    const char *error; /* NULL if it succeeded */
    Spend spend;
} ModelUse;

/* Of a run that was cancelled meanwhile, only the call and the partial text are kept. */
typedef struct {
    Outcome outcome;
    ModelUse call;
    const char *partial_text;   /* what had been streamed */
    const char *cause;          /* why it is taking longer, or failed */
    const char *budget_refusal; /* if failed: from error_budget_refusal() */
    const char *provider_fault; /* if failed: "passing", "lasting" or NULL */
    bool leaves_history;        /* if failed: what is unanswered would make later turns fail too */

    const NewMessage *messages; /* their run, turn and draft are filled in */
    size_t n_messages;
    const NewCompaction *compaction;
    RunWait wait;
    const NewApproval *approval;
    const char *begins_tool; /* one that changes something, for the audit log */
} RunReport;

/* Fails with APP_ERROR_CANCELLED once the run is not this worker's to continue. */
bool run_report(Db *db, Run *run, const RunReport *report, GError **error);

/* Queues again the runs whose leases have lapsed, or fails them after MAX_CRASHES. */
bool run_recover_lapsed(Db *db, GError **error);

/* Announces again the runs that nobody took. */
bool run_reoffer(Db *db, GError **error);

/* Queues the parked runs whose time is up. */
bool run_wake_due(Db *db, GError **error);

#define EMERGENCY_STOPPED "An admin stopped it with the emergency stop."

/* SQL for why `runs r`, in `chats c`, may not go on; NULL if it may. */
#define SQL_WHY_HALTED                                                                                   \
    "coalesce((SELECT '" EMERGENCY_STOPPED "' FROM emergency_stop"                                       \
    "  WHERE scope = 'all' OR r.autonomous),"                                                            \
    " (SELECT 'Its sender may no longer use agents.' FROM users WHERE id = r.owner_id"                   \
    "  AND (deactivated_at IS NOT NULL OR role = 'viewer')),"                                            \
    " CASE WHEN (r.connector_id = c.connector_id) IS NOT TRUE AND NOT may(c, r.owner_id, 'participate')" \
    "  THEN 'Its sender may no longer take part in this chat.'"                                          \
    " WHEN c.lender_id IS NOT NULL AND NOT may_borrow_folder(c.lender_id, r)"                            \
    "  THEN 'Its sender may no longer take part in the chat whose folder it uses.'"                      \
    " WHEN r.identity_id IS NOT NULL AND NOT may_act_as(r.identity_id, r.owner_id)"                      \
    "  THEN 'Its sender is no longer let in.' END)"

/* Cancels the run if that gives a reason. */
bool run_halt_one(Db *db, const char *id, GError **error);
