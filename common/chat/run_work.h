/* run_work.h - A run as its worker sees it: claiming it, reporting on it, and recovery.
 *
 * A worker writes only through run_report(), which checks its lease in the same transaction.
 */
#pragma once

#include "common/chat/run.h"
#include "common/redis/queue.h"

enum { MAX_CRASHES = 4 };

extern const Queue run_queue;

typedef struct {
    Id id;
    Id lease;
    Id chat;
    Id owner;
    int64_t turn;
    int64_t draft; /* names the text of the model call in progress */
    int64_t max_output_tokens;
} Run;

typedef enum {
    CLAIM_WON,
    CLAIM_NOTHING,  /* it was taken, ended or deleted */
    CLAIM_LAST_TRY, /* not taken, because one more crash would fail it and last_try was false */
    CLAIM_FAILED,   /* error is set */
} ClaimResult;

ClaimResult run_claim(Db *db, const Job *job, bool last_try, Run *run, GError **error);

typedef enum {
    OUTCOME_AGAIN, /* a model call failed, and another follows in a new draft */
    OUTCOME_COMPLETED,
    OUTCOME_FAILED,
    OUTCOME_INTERRUPTED, /* the worker gives it up: unless it was cancelled, it is queued again */
} Outcome;

typedef struct {
    Outcome outcome;
    Spend spend;
    NewMessage reply;    /* text is what had been streamed; stored as a message only if completed */
    const char *cause;   /* why it goes again, or failed */
    bool leaves_history; /* if failed: what is unanswered would make later turns fail too */
} RunReport;

/* Fails with APP_ERROR_CANCELLED once the run is not this worker's to continue. */
bool run_report(Db *db, Run *run, const RunReport *report, GError **error);

/* Queues again the runs whose leases have lapsed, or fails them after MAX_CRASHES. */
bool run_recover_lapsed(Db *db, GError **error);

/* Announces again the runs that nobody took. */
bool run_reoffer(Db *db, GError **error);
