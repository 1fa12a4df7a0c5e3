/* run_state.h - What the files that change runs share. Only common/chat uses it. */
#pragma once

#include "common/chat/run_work.h"
#include "common/settings.h"

/* Ends a statement that changes `runs r`; pass run_announce() as its DbCommitted. */
#define RETURNING_RUN                                                                              \
    " RETURNING " RUN_COLUMNS ", r.deadline IS NOT NULL AS _due, r.lease IS NOT NULL AS _leased,"  \
    " r.connector_id AS _connector_id, r.conversation_id AS _conversation_id,"                     \
    " r.finished_at = now() AS _has_just_ended"

/* How long an announced run may lie untaken before it is announced again. */
#define PICKUP_MS DB_INT(settings.lease_ms / 2)

/* A run, read while its chat is locked. */
typedef struct {
    Id id;
    Chat chat;
    char status[sizeof "completed"];
    Id lease; /* "" if it has none */
    int64_t turn;
    int64_t draft;
    int64_t max_output_tokens;
    bool compacts;
    bool autonomous;
    bool standalone;
    bool quiet;
    RunOrigin origin;
    Id conversation; /* "" if its replies go nowhere else */
    char reply_to[64];
    RunProgress progress;
    int crashes;
    bool has_begun;
    bool wants_answer; /* it is parked on a question */
    bool wants_workers;
    bool due;          /* if queued: it is first in line and its chat is free */
    bool overdue;      /* its deadline has passed */
    bool person_waits; /* a message is queued behind it */
    bool others_open;  /* the chat has other runs that have not ended */
    bool subscribes;   /* its person may want events */
} RunState;

/* Finds a run that is this person's, or in a chat of theirs; with no person_id, any run. */
bool run_lock(Db *db, const char *person_id, const char *id, RunState *state, GError **error);

static inline bool run_is(const RunState *state, const char *status)
{
    return g_str_equal(state->status, status);
}

static inline bool run_has_ended(const RunState *state)
{
    return !run_is(state, "running") && !run_is(state, "queued") && !run_is(state, "waiting");
}

/* Whether the model is shown a run's messages in later turns, once it has begun. */
static inline bool run_enters_history(RunOrigin origin, bool compacts)
{
    return !compacts && origin != ORIGIN_HEARTBEAT && origin != ORIGIN_CHECK;
}

/* Tells listeners of each changed run, and workers of one to take or to drop. */
void run_announce(const PGresult *rows);

/* Tells workers to take the runs that these rows name by id and user_id. */
void run_offer(const PGresult *rows);

/* After a run has ended that was not the only one: makes the next due, if the chat is free. */
void run_advance(Db *db, const Chat *chat);

/* Cancels the count runs that a locked chat's person has open there. */
void run_cancel_own(Db *db, Chat *chat, int64_t count);

/* Cancels a locked run that is open, and saves the chat. why, which may be NULL, is its notice. */
bool run_stop(Db *db, RunState *state, const char *why, GError **error);

/* Runs step, in a transaction each, on the id of every run that sql selects. */
bool run_sweep(Db *db, const char *sql, DbBody step, GError **error);

/* Ends a run that has just been added with a reply of Covey's own, and saves the chat. */
void run_answer(Db *db, RunState *state, const char *text);

/* Says of a heartbeat that is ending whether it had something to say: if so, text. Call it before
 * the statement that ends it. */
void run_close_beat(Db *db, RunState *state, const char *text);

/* These put things in the outbox, if the run came from a conversation. */
void run_deliver_reply(Db *db, const RunState *state, const char *text);
void run_deliver_message(Db *db, const RunState *state, const NewMessage *message);
void run_deliver_approval(Db *db, const RunState *state, const Id *approval);
void run_deliver_failure(Db *db, const RunState *state, const RunReport *report);
void run_deliver_notice(Db *db, const RunState *state, const char *opening, const char *text);

/* The rest are for a parked run, and leave saving the chat to the caller. */
void run_wake(Db *db, RunState *state);

/* Someone has written. An answer to its question wakes it; with none, it ends. */
bool run_hear(Db *db, RunState *state, const char *answer, GError **error);

/* Closes the open calls of a run whose wait is ended by a message that does not answer it. */
bool run_overtake(Db *db, RunState *state, GError **error);

/* Before a run ends that a coding agent may still be working on, with nobody following it. */
void run_dismiss_coding_agent(Db *db, const RunState *state);

/* After the commit, gives a run that was added as running to the job whose lease it has. */
void run_hand_over(Db *db, const RunState *state, Job *job);

/* Before it is cancelled: says what became of its open calls, and withdraws its request. */
bool run_withdraw(Db *db, RunState *state, GError **error);
