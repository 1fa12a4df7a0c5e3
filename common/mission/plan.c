#include "common/mission/plan.h"

#include "common/mission/mission.h"
#include "common/policy.h"

static bool has_free_shell(const PGresult *agents, int row)
{
    return row_text(agents, row, "id") &&
           policy_chosen(row_text(agents, row, "policy"), !row_bool(agents, row, "is_borrowed"),
                         policy_usual(row_bool(agents, row, "network"))) == POLICY_ALLOW;
}

bool plan_may_check(Db *db, const char *mission_id, bool *may_check, GError **error)
{
    g_autoptr(PGresult) agents = db_query_one(
        db,
        "SELECT a.id, a.network, t.policy, " SQL_IS_BORROWED " AS is_borrowed"
        " FROM missions m JOIN chats c ON c.id = m.chat_id JOIN users u ON u.id = m.owner_id,"
        " unnest(ARRAY[c.agent_id, coalesce(m.worker_id, c.agent_id)]) involved (id)"
        " LEFT JOIN agents a ON a.id = involved.id"
        " LEFT JOIN agent_tools t ON t.agent_id = a.id AND t.tool = 'shell' WHERE m.id = $1",
        DB_ARGS(mission_id), "mission", error);
    if (!agents)
        return false;
    *may_check = has_free_shell(agents, 0) && has_free_shell(agents, 1);
    return true;
}

bool plan_note_setback(Db *db, const Setback *setback, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "WITH w AS (UPDATE wave_tasks SET outcome = $3, note = $4 WHERE (mission_id, number) = ($1, $2)"
        "  AND wave = (SELECT wave FROM missions WHERE id = $1) RETURNING wave, outcome)"
        " UPDATE planned_tasks SET error = $4,"
        " status = CASE WHEN $5 OR error IS NOT NULL THEN 'stuck' ELSE 'failed' END::plan_status"
        " FROM w WHERE (mission_id, number) = ($1, $2)"
        " RETURNING format('Wave %s: task %s, “%s”, %s. %s', wave, number, title,"
        " CASE outcome WHEN 'failed' THEN 'failed' ELSE 'was rejected' END, $4::text) AS note",
        DB_ARGS(setback->mission_id, DB_INT(setback->number), setback->outcome, setback->cause,
                DB_BOOL(setback->is_structural)),
        "task", error);
    if (rows)
        mission_note(db, setback->mission_id, "error", row_text(rows, 0, "note"));
    return rows != NULL;
}
