/* allowance.h - What a repeating schedule or a heartbeat may spend in a day while no budget covers
 * it. */
#pragma once

#define ALLOWANCE_USD "5"

#define ALLOWANCE_IS_SPENT                                                                         \
    "It has spent over $" ALLOWANCE_USD                                                            \
    " today. Resume it to allow as much again, or set a budget for yourself or its agent, which then applies instead."

#define SQL_TODAY "(now() AT TIME ZONE 'UTC')::date"

/* For a row `s` of either. The team's budget would not cover a member's own provider. */
#define SQL_IS_OVERSPENT(agent_id)                                                                 \
    "(s.spent > " ALLOWANCE_USD " * 1e9 AND s.spent_on = " SQL_TODAY                               \
    " AND NOT EXISTS (SELECT FROM budgets WHERE scope_id IN (s.owner_id, " agent_id ")))"

/* Charges the row $1, as `s`, for the run $2 and the work that it has started. The run has ended,
 * and may be a workflow's. */
#define SQL_CHARGE(table)                                                                          \
    "WITH turns AS (SELECT $2::uuid AS id UNION SELECT r.id FROM chats c"                          \
    "  JOIN runs r ON r.chat_id = c.id WHERE c.graph_id = $2),"                                    \
    " caused AS (TABLE turns UNION SELECT run_id FROM nodes WHERE origin_run_id IS NOT NULL"       \
    "  AND root_id = ANY (array(TABLE turns)))"                                                    \
    " UPDATE " table " s SET spent_on = " SQL_TODAY ","                                            \
    " spent = cost + CASE spent_on WHEN " SQL_TODAY " THEN spent ELSE 0 END"                       \
    " FROM (SELECT sum(nano_usd) AS cost FROM ledger WHERE run_id = ANY (array(TABLE caused))) l"  \
    " WHERE id = $1 AND cost > 0"
