#include "services/scheduler/schedules/allowance.h"

void allowance_charge(Db *db, const char *schedule_id, const char *run_id)
{
    db_defer(
        db,
        "WITH turns AS (SELECT $2::uuid AS id UNION SELECT r.id FROM chats c JOIN runs r ON r.chat_id = c.id WHERE c.graph_id = $2),"
        " caused AS (TABLE turns UNION SELECT run_id FROM nodes WHERE origin_run_id IS NOT NULL"
        "  AND root_id = ANY (array(TABLE turns)))"
        " UPDATE schedules SET spent = cost + CASE spent_on WHEN " SQL_TODAY
        " THEN spent ELSE 0 END,"
        " spent_on = " SQL_TODAY
        " FROM (SELECT sum(nano_usd) AS cost FROM ledger WHERE run_id = ANY (array(TABLE caused))) l"
        " WHERE id = $1 AND cost > 0",
        DB_ARGS(schedule_id, run_id), NULL);
}
