#include "services/missions/waves/results.h"

#include "common/hint.h"
#include "common/mission/plan.h"
#include "services/missions/graph/node.h"

/* The whole of a result stays on its task. */
enum { RESULT_CHARS = 12000 };

static PGresult *read_ended(const Mission *mission, GError **error)
{
    return db_query(
        mission->db,
        "SELECT w.number, n.id, n.status, n.failure, left(n.error, $3) AS error, left(n.result, $3)"
        " || CASE WHEN length(n.result) > $3 THEN E'\\n[The rest is cut.]' ELSE '' END AS result,"
        " n.failure = 'run' AND EXISTS (SELECT FROM budgets WHERE mission_id = $1 AND refused) AS is_capped"
        " FROM wave_tasks w JOIN planned_tasks p USING (mission_id, number)"
        " LEFT JOIN nodes n ON n.id = p.task_id"
        " WHERE (w.mission_id, w.wave, w.outcome) = ($1, $2, 'working')"
        " AND (n.id IS NULL OR n.finished_at IS NOT NULL) ORDER BY w.number",
        DB_ARGS(mission->id, mission_text(mission, "wave"), DB_INT(RESULT_CHARS)), error);
}

static bool column_is(const PGresult *rows, int row, const char *column, const char *value)
{
    return g_strcmp0(row_text(rows, row, column), value) == 0;
}

/* Anything else that will not pass shows by failing twice. */
static bool is_structural(const PGresult *rows, int row)
{
    return !column_is(rows, row, "status", "failed") ||
           column_is(rows, row, "failure", "refused") || column_is(rows, row, "failure", "face");
}

static bool take(const Mission *mission, const PGresult *rows, int row, GError **error)
{
    const char *result = row_text(rows, row, "result");
    if (column_is(rows, row, "status", "completed")) {
        db_defer(mission->db,
                 "UPDATE wave_tasks SET outcome = 'reported', result = $3"
                 " WHERE (mission_id, number, outcome) = ($1, $2, 'working')",
                 DB_ARGS(mission->id, row_text(rows, row, "number"), result), NULL);
        return true;
    }
    const Setback setback = {
        .mission_id = mission->id,
        .number = row_int(rows, row, "number"),
        .outcome = "failed",
        .cause = row_text(rows, row, "error") ?: "It was deleted from the board.",
        .is_structural = is_structural(rows, row),
    };
    return plan_note_setback(mission->db, &setback, error);
}

bool results_take(const Mission *mission, char **refusal, GError **error)
{
    g_autoptr(PGresult) rows = read_ended(mission, error);
    for (int row = 0; row < PQntuples(rows); row++) {
        bool is_capped = row_bool(rows, row, "is_capped");
        if (is_capped && refusal && !*refusal)
            *refusal = g_strdup(row_text(rows, row, "error"));
        if (!is_capped && !take(mission, rows, row, error))
            return false;
    }
    if (PQntuples(rows) > 0)
        hint_after_commit(mission->db, "mission", mission_text(mission, "owner_id"), mission->id);
    return rows != NULL;
}

bool results_resume(const Mission *mission, GError **error)
{
    Graph board;
    if (!graph_lock(mission->db, mission->id, &board, error))
        return false;
    g_autoptr(PGresult) rows = read_ended(mission, error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (column_is(rows, row, "status", "failed") && column_is(rows, row, "failure", "run"))
            node_release(&board, row_text(rows, row, "id"));
    return rows != NULL;
}
