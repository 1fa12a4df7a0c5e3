/* run.h - A run is one turn of one chat. This is how one is started and stopped.
 *
 * A chat's runs start in the order in which they were queued, one at a time. Each function joins
 * the caller's transaction or makes its own; listeners and workers are told after the commit.
 */
#pragma once

#include "common/chat/message.h"

enum { MAX_QUEUED_MESSAGES = 1000, COLLECT_MS = 1500 };

#define COMPACT_COMMAND "/compact"

/* A run's record, from `runs r`. */
#define RUN_COLUMNS                                                                                \
    "r.id, r.chat_id, r.owner_id AS user_id, r.autonomous, r.origin, r.origin_id, r.quiet,"        \
    " r.turn, r.status, r.error, r.budget_refusal, r.notice, r.partial_text, r.retried,"           \
    " r.nano_usd::float8 / 1e9 AS usd, r.unpriced, r.input_tokens, r.output_tokens,"               \
    " r.waiting_for, CASE WHEN r.status = 'waiting' THEN r.deadline END AS wakes_at, r.steps,"     \
    " r.created_at, r.started_at, r.finished_at,"                                                  \
    " r.version AS _version, r.draft AS _draft"

/* The mode of `runs r`, in `chats c`: that in which its last message was sent. A change to Plan
 * does not wait for a message, since it is how a person says "touch nothing". */
#define SQL_RUN_MODE                                                                                 \
    "CASE WHEN c.mode = 'plan' THEN c.mode ELSE coalesce((SELECT mode FROM messages"                 \
    " WHERE chat_id = r.chat_id AND turn = r.turn AND role = 'user' ORDER BY version DESC LIMIT 1)," \
    " c.mode) END"

typedef enum {
    QUEUE_FOLLOWUP, /* wait for a turn of its own */
    QUEUE_COLLECT,  /* join the last queued run, if the sender added to it within COLLECT_MS */
    QUEUE_STEER,    /* cancel the sender's other runs in the chat */
} QueueMode;

/* Any but a person's run is autonomous, and waits behind a parked one rather than end its wait. */
typedef enum {
    ORIGIN_PERSON,
    ORIGIN_SCHEDULE,
    ORIGIN_HEARTBEAT, /* says nothing but its alert, and gives way to a person */
    ORIGIN_MISSION,   /* only its questions and files go to its conversation */
    ORIGIN_CHECK,     /* the same, and it may only look */
    ORIGIN_RESULTS,   /* of workers that nobody waited for */
    ORIGIN_WORKER,    /* the rest are nodes of a graph, and are as quiet there as a mission */
    ORIGIN_TASK,
    ORIGIN_SWARM,
    ORIGIN_ROOM,
    ORIGIN_WORKFLOW,
} RunOrigin;

#define RUN_FACES "worker task swarm room workflow"
#define RUN_OWN_ORIGINS "schedule heartbeat mission check results " RUN_FACES
#define RUN_WAITS "approval answer timer workers terminals"

extern const char *const run_origin_names[];
RunOrigin run_origin_named(const char *name);

/* Whether its replies and failures go to its conversation as they come. */
static inline bool origin_converses(RunOrigin origin)
{
    return origin == ORIGIN_PERSON || origin == ORIGIN_SCHEDULE || origin == ORIGIN_RESULTS;
}

typedef struct {
    const char *owner_id; /* the sender, who may take part in the chat */
    const char *chat_id;
    const char *text;
    const json_t *attachment_ids; /* from here on, all may be NULL or 0 */
    QueueMode queue;
    const char *dedupe_key;
    int64_t max_output_tokens;
    bool compacts;       /* summarise the history instead of answering */
    bool autonomous;     /* no person is waiting for it */
    bool obeys_commands; /* it was typed, so it may be one of command.h's */
    RunOrigin origin;
    const char *origin_id;
    const char *mission_id; /* whose caps cover it */
    int depth;              /* from chain_depth_after() */
    bool standalone; /* the model sees only this turn, as it does a heartbeat's and a check's */

    /* Where its replies also go. In a chat that its connector made, that vouches for the sender. */
    const char *conversation_id;
    const char *reply_to;    /* the platform's id of the message */
    const char *identity_id; /* it stops once they may no longer act as its owner */
} RunRequest;

typedef struct {
    Id chat;
    Id message;
    Id run;
    int64_t version; /* the chat's, once the message was stored */
    int64_t draft;   /* the run's first, if it has begun by that version; otherwise 0 */
    bool duplicate;  /* the key had been used: this is the first message's ticket */
} RunTicket;

/* The only way to start a run. If one is parked in the chat, its own person's message answers
 * its question, and the ticket is for that run; any other message ends its wait. */
bool run_enqueue(Db *db, const RunRequest *request, RunTicket *ticket, GError **error);

/* Sends a failed or cancelled run's message again, in a new run that replaces it. Asking twice
 * gives the same ticket. Needs a transaction. */
bool run_retry(Db *db, const char *owner_id, const char *id, RunTicket *ticket, GError **error);

/* For the run's person or the chat's owner. Does nothing to a run that has ended. Needs a
 * transaction. */
bool run_cancel(Db *db, const char *person_id, const char *id, GError **error);

/* Queues a run again if it is parked on its workers. Needs a transaction. */
bool run_end_wait_for_workers(Db *db, const char *id, GError **error);

/* Cancels a heartbeat's run, whose id may be "" or have gone with its chat. Needs a transaction. */
bool run_abort_beat(Db *db, const char *id, GError **error);

/* Deletes all but the last few of a chat's quiet beats, which every reading of the chat has to pass
 * over. Needs a transaction. */
void run_prune_beats(Db *db, const char *chat_id);

/* Cancels every open run that may not go on: under the emergency stop, or because its person has
 * lost the right to it. Call it after such a change has committed; the sweep calls it too. */
bool run_halt(Db *db, GError **error);
