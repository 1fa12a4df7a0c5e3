/* aside.h - One model call outside any chat: for a person, on an agent's first model, with no
 * tools.
 *
 * It is metered like a reply, is not tried again, and blocks. Call it outside a transaction.
 */
#pragma once

#include "common/cancel.h"
#include "common/db/db.h"

typedef struct {
    const char *person_id; /* who pays, and who may use the agent */
    const char *agent_id;
    const char *project_id; /* whose budget also counts; may be NULL */
    const char *purpose;    /* one of the ledger's */
    const char *system;     /* instead of the agent's own instructions */
    const char *text;
    int64_t max_output_tokens;
    Cancel *cancel; /* may be NULL */
} Aside;

/* Returns what the model said; caller frees. The text goes only to a provider that is the person's
 * own or is trusted. A provider's failure, or an answer that is empty or cut off, is
 * APP_ERROR_UPSTREAM; too many asides at once in this process, APP_ERROR_TOO_MANY. */
char *aside_ask(Db *db, const Aside *aside, GError **error);
