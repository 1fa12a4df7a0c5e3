/* event.h - Puts a person's events in the outbox, once for each of their subscriptions.
 *
 * An event commits with what caused it, so every function here needs that transaction, and reads
 * the rows that it has just written. Each costs a statement: on a busy path, ask SQL_SUBSCRIBES in
 * a query that is made anyway.
 */
#pragma once

#include "common/db/db.h"

#define EVENT_TYPES                                                                                \
    "run.completed run.failed run.cancelled approval.requested notification.created"               \
    " task.completed task.failed"
#define EVENT_PING "ping"

/* The member of an event that counts the webhooks' runs that led to it. */
#define EVENT_HOPS "covey_hops"

/* SQL that is true if the person of `runs r` has any subscription. */
#define SQL_SUBSCRIBES "EXISTS (SELECT FROM subscriptions WHERE owner_id = r.owner_id)"

/* For the runs that have ended since their chat had this version. */
void event_runs_ended(Db *db, const char *chat_id, int64_t version);

void event_approval_requested(Db *db, const char *id);
void event_notification_created(Db *db, const char *id);
void event_task_ended(Db *db, const char *id);

/* For one subscription alone, whatever its events. */
void event_ping(Db *db, const char *subscription_id, const char *delivery_id);
