#include "services/chat/mission/planning.h"

#include "common/mission/mission.h"
#include "common/mission/plan.h"
#include "common/text.h"

/* Gives no row unless the run is the turn of a mission in waves. */
static PGresult *lock_for(Db *db, const char *run_id, GError **error)
{
    return db_query(
        db,
        "SELECT m.id, m.phase, m.wave, m.max_waves - m.wave AS waves_left,"
        " " SQL_HAS_TASKS_LEFT " AS has_tasks_left,"
        " (SELECT count(*) FROM planned_tasks WHERE mission_id = m.id) AS n_planned"
        " FROM runs r JOIN missions m ON m.id = r.origin_id"
        " WHERE r.id = $1 AND r.origin = 'mission' AND m.run_id = $1 AND m.phase IS NOT NULL"
        " FOR NO KEY UPDATE OF m",
        DB_ARGS(run_id), error);
}

static PGresult *lock_own(Db *db, const char *run_id, GError **error)
{
    g_autoptr(PGresult) mission = lock_for(db, run_id, error);
    if (mission && PQntuples(mission) == 0)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "Only the own turn of a running mission in waves can do this.");
    return g_steal_pointer(&mission);
}

static bool is_in(const PGresult *mission, const char *phase)
{
    return g_str_equal(row_text(mission, 0, "phase"), phase);
}

/* Planning */

/* depths holds, for each task before this one, the first wave in which it can go out. */
static bool check_order(const json_t *task, size_t place, int *depths, GError **error)
{
    const json_t *after = json_object_get(task, "after");
    depths[place] = 1;
    for (size_t i = 0; i < json_array_size(after); i++) {
        size_t earlier = (size_t)json_integer_value(json_array_get(after, i)) - 1;
        if (earlier >= place)
            return fail(error, APP_ERROR_INVALID,
                        "Task %zu may come after only those that stand before it in the list.",
                        place + 1);
        depths[place] = MAX(depths[place], depths[earlier] + 1);
    }
    return true;
}

static bool check_tasks(const PGresult *mission, const json_t *tasks, bool may_check,
                        GError **error)
{
    size_t n_tasks = json_array_size(tasks);
    if (n_tasks < MIN_PLANNED_TASKS || n_tasks > MAX_PLANNED_TASKS)
        return fail(error, APP_ERROR_INVALID, "A plan has %d to %d tasks, and this has %zu.",
                    MIN_PLANNED_TASKS, MAX_PLANNED_TASKS, n_tasks);

    int depths[MAX_PLANNED_TASKS] = { 0 };
    int waves_left = (int)MAX(row_int(mission, 0, "waves_left"), 1);
    for (size_t i = 0; i < n_tasks; i++) {
        const json_t *task = json_array_get(tasks, i);
        if (text_is_blank(json_get_text(task, "objective")) ||
            text_is_blank(json_get_text(task, "done_when")) ||
            text_is_blank(json_get_text(task, "scope")))
            return fail(error, APP_ERROR_INVALID,
                        "Task %zu needs words in objective, done_when and scope.", i + 1);
        if (!text_is_blank(json_get_text(task, "check_command")) && !may_check)
            return fail(error, APP_ERROR_FORBIDDEN,
                        "Task %zu may have no check_command: the shell is off or asks first, for"
                        " you or for the workers. Say in done_when what the audit will look at.",
                        i + 1);
        if (!check_order(task, i, depths, error))
            return false;
        if (depths[i] > waves_left)
            return fail(error, APP_ERROR_INVALID,
                        "Task %zu could not go out in the waves that are left (%d): a task waits"
                        " until those that it comes after are audited. Make the chain shorter.",
                        i + 1, waves_left);
    }
    return true;
}

static void store_tasks(Db *db, const PGresult *mission, const json_t *tasks)
{
    const char *id = row_text(mission, 0, "id");
    g_autofree char *text = json_format(tasks);
    db_defer(
        db,
        "UPDATE planned_tasks SET status = 'dropped' WHERE mission_id = $1 AND status < 'accepted'",
        DB_ARGS(id), NULL);
    db_defer(
        db,
        "INSERT INTO planned_tasks (mission_id, number, title, objective, done_when, check_command,"
        " scope, template, after) SELECT $1, $3 + place, t->>'title', t->>'objective', t->>'done_when',"
        " CASE WHEN t->>'check_command' ~ '\\S' THEN t->>'check_command' END, t->>'scope',"
        " coalesce(t->>'template', 'single'),"
        " array(SELECT DISTINCT $3 + a::integer FROM json_array_elements_text(t->'after') a ORDER BY 1)"
        " FROM json_array_elements($2) WITH ORDINALITY tasks (t, place)",
        DB_ARGS(id, text, row_text(mission, 0, "n_planned")), NULL);
    db_defer(db, "UPDATE missions SET phase = 'between', claim = NULL WHERE id = $1", DB_ARGS(id),
             NULL);
}

/* A new plan in place of a failing one would be a way to more than one recovery. */
bool plan_make(Db *db, const char *run_id, const json_t *arguments, GString *reply, GError **error)
{
    const json_t *tasks = json_object_get(arguments, "tasks");
    g_autoptr(PGresult) mission = lock_own(db, run_id, error);
    if (!mission)
        return false;
    bool replaces = row_bool(mission, 0, "has_tasks_left");
    if (replaces && !is_in(mission, "answered"))
        return fail(error, APP_ERROR_CONFLICT,
                    "There is a plan already, with tasks that have not been accepted. %s",
                    is_in(mission, "auditing") ? "Call mission_audit." : "End your turn.");
    bool may_check = false;
    if (!plan_may_check(db, row_text(mission, 0, "id"), &may_check, error) ||
        !check_tasks(mission, tasks, may_check, error))
        return false;

    store_tasks(db, mission, tasks);
    size_t before = (size_t)row_int(mission, 0, "n_planned");
    g_string_append_printf(reply, "Planned tasks %zu to %zu%s.", before + 1,
                           before + json_array_size(tasks),
                           replaces ? ", in place of those that were left" : "");
    mission_note(db, row_text(mission, 0, "id"), "wave", reply->str);
    g_string_append(reply, " End your turn now, and workers will take them up.");
    return true;
}

bool plan_drop(Db *db, const char *run_id, const json_t *arguments, GString *reply, GError **error)
{
    g_autoptr(PGresult) mission = lock_own(db, run_id, error);
    if (!mission)
        return false;
    if (!is_in(mission, "answered"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "A task may be dropped only in the turn after the person has written.");

    const char *id = row_text(mission, 0, "id");
    g_autoptr(PGresult) dropped = db_query_one(
        db,
        "UPDATE planned_tasks SET status = 'dropped' WHERE mission_id = $1 AND number = $2"
        " AND status < 'accepted' RETURNING format('Task %s, “%s”, was dropped. %s', number, title,"
        " $3::text) AS note",
        DB_ARGS(id, DB_INT(json_get_int(arguments, "task")), json_get_text(arguments, "reason")),
        "task among those that are left", error);
    if (!dropped)
        return false;
    mission_note(db, id, "recovery", row_text(dropped, 0, "note"));
    g_string_append(reply, "Dropped.");
    return true;
}

/* Auditing */

static bool check_verdicts(Db *db, const PGresult *mission, const json_t *verdicts, GError **error)
{
    g_autofree char *text = json_format(verdicts);
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT string_agg(number::text, ', ' ORDER BY number) AS due, array_agg(number ORDER BY number)"
        " = array(SELECT (v->>'task')::integer FROM json_array_elements($3) v ORDER BY 1) AS is_whole"
        " FROM wave_tasks WHERE (mission_id, wave, outcome) = ($1, $2, 'reported')",
        DB_ARGS(row_text(mission, 0, "id"), row_text(mission, 0, "wave"), text), error);
    if (rows && !row_bool(rows, 0, "is_whole"))
        return fail(error, APP_ERROR_INVALID,
                    "Give one verdict for each of these tasks, and for no other: %s.",
                    row_text(rows, 0, "due"));
    return rows != NULL;
}

static bool take_verdict(Db *db, const char *id, const json_t *verdict, GError **error)
{
    int64_t number = json_get_int(verdict, "task");
    const char *reason = json_get_text(verdict, "reason");
    if (json_has_text(verdict, "verdict", "reject"))
        return plan_note_setback(db, &(Setback){ id, number, "rejected", reason, false }, error);
    db_defer(db,
             "WITH w AS (UPDATE wave_tasks SET outcome = 'accepted', note = $3"
             "  WHERE (mission_id, number, outcome) = ($1, $2, 'reported'))"
             " UPDATE planned_tasks SET status = 'accepted' WHERE (mission_id, number) = ($1, $2)",
             DB_ARGS(id, DB_INT(number), reason), NULL);
    return true;
}

bool plan_audit(Db *db, const char *run_id, const json_t *arguments, GString *reply, GError **error)
{
    const json_t *verdicts = json_object_get(arguments, "verdicts");
    g_autoptr(PGresult) mission = lock_own(db, run_id, error);
    if (!mission)
        return false;
    if (!is_in(mission, "auditing"))
        return fail(error, APP_ERROR_CONFLICT, "No wave is waiting for its audit.");
    if (!check_verdicts(db, mission, verdicts, error))
        return false;

    const char *id = row_text(mission, 0, "id");
    for (size_t i = 0; i < json_array_size(verdicts); i++)
        if (!take_verdict(db, id, json_array_get(verdicts, i), error))
            return false;
    g_autoptr(PGresult) rows = db_query(db,
                                        "UPDATE missions m SET phase = 'between' WHERE id = $1"
                                        " RETURNING " SQL_HAS_TASKS_LEFT " AS has_tasks_left",
                                        DB_ARGS(id), error);
    if (!rows)
        return false;

    g_autofree char *note = g_strdup_printf("Wave %s was audited.", row_text(mission, 0, "wave"));
    mission_note(db, id, "wave", note);
    g_string_append(reply, row_bool(rows, 0, "has_tasks_left")
                               ? "Recorded. End your turn now."
                               : "Recorded, and no task is left. Call mission_complete if the goal"
                                 " is reached, or else mission_plan.");
    return true;
}

/* What else the agent may do */

bool plan_allow_claim(Db *db, const char *run_id, GError **error)
{
    g_autoptr(PGresult) mission = lock_for(db, run_id, error);
    if (PQntuples(mission) == 0)
        return mission != NULL;
    if (row_int(mission, 0, "n_planned") == 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "This mission runs in waves. Begin with mission_plan.");
    return !row_bool(mission, 0, "has_tasks_left") ||
           fail(error, APP_ERROR_CONFLICT, "Not while a planned task has yet to be accepted.");
}

bool plan_allow_question(Db *db, const char *run_id, const char *call_id, GError **error)
{
    g_autoptr(PGresult) mission = lock_for(db, run_id, error);
    if (PQntuples(mission) == 0 || row_int(mission, 0, "n_planned") > 0)
        return mission != NULL;

    g_autofree char *key = g_strconcat(run_id, call_id, NULL);
    g_autoptr(PGresult) counted =
        db_query(db,
                 "UPDATE missions SET questions = array_remove(questions, $2) || $2::text"
                 " WHERE id = $1 AND cardinality(array_remove(questions, $2)) < $3 RETURNING id",
                 DB_ARGS(row_text(mission, 0, "id"), key, DB_INT(MAX_CLARIFYING_QUESTIONS)), error);
    if (counted && PQntuples(counted) == 0)
        return fail(error, APP_ERROR_TOO_MANY,
                    "Not asked: you may ask at most %d questions before the plan. Make it now, and"
                    " say in its tasks what you assume.",
                    MAX_CLARIFYING_QUESTIONS);
    return counted != NULL;
}
