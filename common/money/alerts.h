/* alerts.h - What people are told about budgets. Only common/money uses it. */
#pragma once

#include "common/money/ledger.h"

/* These set error: to an error_budget_refusal(), unless the database fails. */
void alerts_explain_refusal(Db *db, const char *budget_id, const Charge *charge, int64_t needed,
                            GError **error);
void alerts_explain_wait(Db *db, const char *budget_id, const Charge *charge, GError **error);
void alerts_explain_unmetered(Db *db, const char *budget_id, const Charge *charge, GError **error);

/* Tells, once, of each of these budgets that has reached a new level. ids is a PostgreSQL array. If
 * it fails, the next call that settles brings it up again. */
void alerts_warn(Db *db, const char *ids);
