#include "common/mission/plan.h"

#include "common/mission/mission.h"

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
