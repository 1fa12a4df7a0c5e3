/* allowance.h - What a repeating schedule may spend in a day while no budget covers it. */
#pragma once

#include "common/db/db.h"

#define ALLOWANCE_USD "5"

#define ALLOWANCE_IS_SPENT                                                                         \
    "It has spent over $" ALLOWANCE_USD                                                            \
    " today. Resume it to allow as much again, or set a budget for yourself or its agent, which then applies instead."

#define SQL_TODAY "(now() AT TIME ZONE 'UTC')::date"

/* For `schedules s` and its agent `a`. The team's budget would not cover a member's own provider.
 */
#define SQL_IS_OVERSPENT                                                                           \
    "(s.spent > " ALLOWANCE_USD " * 1e9 AND s.spent_on = " SQL_TODAY                               \
    " AND NOT EXISTS (SELECT FROM budgets WHERE scope_id IN (s.owner_id, a.id)))"

/* Counts a run that has ended, which may be a workflow's, with the work that it has started. Needs
 * a transaction. */
void allowance_charge(Db *db, const char *schedule_id, const char *run_id);
