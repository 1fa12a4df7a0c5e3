/* send.h - What a swarm's agent can do during its turn: through a tool, or with swarm-msg.
 *
 * The run says who is sending; one that is no member's turn is APP_ERROR_FORBIDDEN. Call these
 * outside a transaction, since a refusal is recorded as well as returned. Its message is for the
 * agent, and it is APP_ERROR_TOO_MANY if a full inbox is the cause, which may pass.
 */
#pragma once

#include "common/cancel.h"
#include "common/db/rows.h"

enum { SWARM_ASK_MS = 30 * 1000 };

/* To one member, or with a `to` of "all" along each outgoing edge. */
bool swarm_send(Db *db, const char *run_id, const char *to, const char *text, GError **error);

/* A new array of the names that it may write to. */
json_t *swarm_list(Db *db, const char *run_id, GError **error);

typedef struct {
    const char *to; /* an object with an edge back, or a built-in one */
    const char *text;
    int64_t timeout_ms;
    Cancel *cancel;
} SwarmQuestion;

/* Waits for the object's reply, which the caller frees; "" if it made none. APP_ERROR_UPSTREAM if
 * the object failed, and APP_ERROR_UNAVAILABLE if the time ran out. */
char *swarm_ask(Db *db, const char *run_id, const SwarmQuestion *question, GError **error);
