/* ledger.h - The ledger and reservations tables, and the running totals of budgets.
 *
 * A call reserves the most that it can cost, and settles for what it did. Each of those is one
 * statement that waits for no disk while it has a budget locked, so a cap that the whole team
 * shares is no queue. Call none of these inside a transaction.
 */
#pragma once

#include "common/db/rows.h"
#include "common/id.h"
#include "common/money/price.h"

/* One model call, and whom it is charged to. */
typedef struct {
    Id id;
    const char *purpose;
    const char *model;
    Prices prices;
    bool own_provider; /* a member's */
    const char *user_id;
    const char *agent_id; /* from here on, all may be NULL */
    const char *sponsor_id;
    const char *mission_id;
    const char *project_id;
    const char *provider_id;
    const char *run_id;
    const char *lease; /* the call counts as dead once this no longer holds that run */
} Charge;

typedef struct {
    int64_t most_input; /* tokens */
    int64_t least_output;
    int64_t most_output;
    Tokens estimate;    /* what it is charged if it is never settled */
    int64_t timeout_ms; /* with no lease, when it counts as dead */
} Need;

typedef enum {
    RESERVE_FAILED, /* error is set: an error_budget_refusal(), or the database's */
    RESERVE_LATER,  /* only other calls' reservations are in the way; error says under which cap */
    RESERVE_UNCAPPED,
    RESERVE_CAPPED, /* the call must keep to max_output */
} Reserved;

Reserved ledger_reserve(Db *db, const Charge *charge, const Need *need, int64_t *max_output,
                        GError **error);

/* For work that cannot be metered. Fails with APP_ERROR_OVER_BUDGET if any cap would apply. */
bool ledger_check_uncapped(Db *db, const Charge *charge, GError **error);

/* Enters the call and frees its reservation. Doing so again changes nothing. */
bool ledger_settle(Db *db, const Charge *charge, Tokens tokens, bool estimated,
                   int64_t milliseconds, GError **error);

/* Charges their estimates for the calls that died. */
bool ledger_sweep(Db *db, GError **error);
