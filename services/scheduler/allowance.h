/* allowance.h - What a repeating schedule or a heartbeat may spend in a day while no budget covers
 * it. */
#pragma once

#define ALLOWANCE_USD "5"

#define ALLOWANCE_IS_SPENT                                                                         \
    "It has spent over $" ALLOWANCE_USD                                                            \
    " today outside any budget, counting any model with no price at a presumed one."               \
    " Resume it to allow as much again."                                                           \
    " To allow more, set a budget that covers it, and then resume it."

#define SQL_TODAY "(now() AT TIME ZONE 'UTC')::date"

/* For a row `s` of either. A budget that its owner has set since covers all that it can spend. */
#define SQL_IS_OVERSPENT                                                                           \
    "(s.spent > " ALLOWANCE_USD " * 1e9 AND s.spent_on = " SQL_TODAY                               \
    " AND NOT EXISTS (SELECT FROM budgets WHERE scope_id = s.owner_id AND unit = 'usd'))"

/* Charges the row $1, as `s`, for the run $2 and the work that it has started. The run has ended,
 * and may be a workflow's. Calls under a budget are left out, but a mission's cap is none: each run
 * could start another mission. */
#define SQL_CHARGE(table)                                                                                \
    "WITH turns AS (SELECT $2::uuid AS id UNION SELECT r.id FROM chats c"                                \
    "  JOIN runs r ON r.chat_id = c.id WHERE c.graph_id = $2),"                                          \
    " caused AS (TABLE turns UNION SELECT run_id FROM nodes WHERE origin_run_id IS NOT NULL"             \
    "  AND root_id = ANY (array(TABLE turns)))"                                                          \
    " UPDATE " table " s SET spent_on = " SQL_TODAY ","                                                  \
    " spent = cost + CASE spent_on WHEN " SQL_TODAY " THEN spent ELSE 0 END"                             \
    " FROM (SELECT sum(presumed_cost(e)) AS cost FROM ledger e WHERE run_id = ANY (array(TABLE caused))" \
    "  AND NOT EXISTS (SELECT FROM budgets b WHERE b.scope_id = ANY (scopes_of(e))"                      \
    "   AND b.unit = 'usd' AND b.mission_id IS NULL)) l"                                                 \
    " WHERE id = $1 AND cost > 0"
