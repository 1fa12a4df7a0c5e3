/* queue.h - Hands committed work to one worker among all copies of a service.
 *
 * A Redis Stream carries only ids. The lease is on the work's own row in PostgreSQL, so that a
 * write and the check that allows it are one transaction. An id may be announced twice or never:
 * a worker must claim the row before it acts, and a sweep announces again what nobody took.
 */
#pragma once

#include "common/cancel.h"
#include "common/id.h"

typedef struct {
    const char *name;
    /* Extends by $2 milliseconds the leases in $1, a uuid[]. Returns as "lease" those now lost. */
    const char *renew_sql;
} Queue;

typedef struct QueueServer QueueServer;

/* One go at one piece of work. */
typedef struct {
    Id id;
    Id lane;       /* whose work it is */
    Id lease;      /* new for this go: the worker writes it on the row to claim it */
    Cancel cancel; /* triggered when the lease is lost or revoked, or the service stops */
    void *claim;   /* NULL unless it was reserved: see job_begin() */

    QueueServer *server; /* these are private */
    int held;
} Job;

/* Any thread may call these two, after the commit. */
void queue_announce(const Queue *queue, const char *id, const char *lane);
void queue_revoke(const char *id);

/* Calls work for each announcement, each on its own thread, up to capacity at once. Lanes take
 * turns, and none gets the last of the room. Call it before bus_start(). */
QueueServer *queue_serve(const Queue *queue, void (*work)(Job *job), int capacity);

/* Says that the claim has committed. The lease is then renewed until work returns. */
void job_hold(Job *job);

/* Lets work that is being made here be claimed in the same transaction, with no announcement.
 * Returns NULL unless this copy serves the queue and has little to do. */
Job *queue_reserve(const Queue *queue, const Id *id, const Id *lane);

/* One of these must follow. job_begin() takes claim, which is for the worker, and will g_free() it.
 */
void job_begin(Job *job, void *claim);
void job_drop(Job *job);

/* Takes no more work, gives jobs some time to end, cancels the rest and waits for them. */
void queue_drain(QueueServer *server, int64_t milliseconds);
