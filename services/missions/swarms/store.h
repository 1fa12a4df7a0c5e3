/* store.h - A swarm's seed, overlay and state in the database. Only its owner can see one.
 *
 * Nothing is written here that has not passed the gate. What writes needs a transaction.
 */
#pragma once

#include "common/api/request.h"
#include "common/work/graph.h"

enum { MAX_LOG_LENGTH = 10000 };

/* For the swarm that the request's path names. Someone else's is APP_ERROR_NOT_FOUND. */
bool swarm_check_own(const Request *request, GError **error);
bool swarm_lock(const Request *request, Graph *graph, GError **error);

/* Caller frees. */
char *swarm_name(const Graph *graph, GError **error);

/* Checks a declaration for a person, and gives it as a snapshot would. */
json_t *swarm_check(Db *db, const char *person_id, json_t *declaration, GError **error);

/* Checks it, and starts the swarm. */
bool swarm_create(Db *db, const char *person_id, json_t *declaration, Id *id, GError **error);

/* Checks a list of {op, payload}, logs it, and brings the members into line. */
bool swarm_apply(const Graph *graph, const json_t *ops, GError **error);

/* For seq: the last operation, whichever that is. */
enum { SEQ_LAST = -1 };

/* A declaration of the swarm as it was after an operation. Except with SEQ_LAST, this replays. */
json_t *swarm_snapshot(const Graph *graph, int64_t seq, GError **error);

/* Folds the operations up to seq into the seed, and drops them from the log. */
bool swarm_checkpoint(const Graph *graph, int64_t seq, GError **error);
