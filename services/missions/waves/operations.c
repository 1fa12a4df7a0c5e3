/* operations.c - Reading a mission's plan and its waves. */
#include "services/missions/missions/operations.h"
#include "common/api/page.h"
#include "common/mission/plan.h"
#include "common/work/brief.h"
#include "services/missions/waves/record.h"

/* This keeps the list of waves, and the report, small enough to give whole. */
enum { MAX_WAVES = 50 };

const Shape wave_settings_shape = {
    .fields =
        FIELDS({ "workers", FIELD_INTEGER, .optional = true, .min = 1, .max = MAX_PLANNED_TASKS,
                 .about = "The most tasks in a wave; 4 by default." },
               { "max_waves", FIELD_INTEGER, .optional = true, .min = 1, .max = MAX_WAVES,
                 .about = "Recoveries included; 6 by default." },
               { "checkpoints", FIELD_BOOLEAN, .optional = true,
                 .about = "Wait for you after each wave." },
               { "agent_id", FIELD_ID, .optional = true, .nullable = true,
                 .about = "The agent that does the tasks; by default, the mission's own." }),
};

#define TASK_FIELDS                                                                                \
    { "number", FIELD_INTEGER, .about = "Its place in the mission's plans, from 1." },             \
        { "title", FIELD_LINE, .about = "Names it." },                                             \
    {                                                                                              \
        "task_id", FIELD_ID, .nullable = true, .about = "On the mission's board, once it is out."  \
    }

static const Shape planned_shape = {
    .name = "PlannedTask",
    .columns = "number title status after done_when",
    .fields = FIELDS(
        TASK_FIELDS, { "objective", FIELD_TEXT, .about = "What its worker is to do." },
        { "done_when", FIELD_TEXT, .about = "What the audit looks for." },
        { "check_command", FIELD_TEXT, .nullable = true, .about = "Must exit with 0 as well." },
        { "scope", FIELD_TEXT, .about = "What its worker is told that it may touch." },
        { "template", FIELD_TEXT, .choices = BRIEF_TEMPLATES, .about = "Of its brief." },
        { "after", FIELD_INTEGER, .list = true, .about = "The tasks that it waits for." },
        { "status", FIELD_TEXT, .choices = "pending out failed stuck accepted dropped",
          .about = "One that has failed is tried again; one that is stuck needs you." }),
};

static const Shape part_shape = {
    .name = "WaveTask",
    .fields = FIELDS(
        TASK_FIELDS, { "worker", FIELD_TEXT, .about = "The agent's name." },
        { "chat_id", FIELD_ID, .nullable = true, .about = "Where it worked." },
        { "outcome", FIELD_TEXT, .choices = "working reported accepted rejected failed stopped",
          .about = "One that has reported awaits the audit; one is stopped while its mission is." },
        { "note", FIELD_TEXT, .nullable = true, .about = "The error, or what the audit said." }),
};

static const Shape wave_shape = {
    .name = "Wave",
    .columns = "number result recovery created_at",
    .fields =
        FIELDS({ "number", FIELD_INTEGER, .about = "From 1." },
               { "recovery", FIELD_BOOLEAN, .about = "True if it only repeats what failed." },
               { "result", FIELD_TEXT, .choices = "working auditing stopped green partial failed",
                 .about = "The last three mean that all, some or none were accepted." },
               { "tasks", FIELD_RECORD, .shape = &part_shape, .list = true }, CREATED_FIELD),
};

PGresult *waves_read(Db *db, const char *mission_id, GError **error)
{
    return db_query(
        db,
        "SELECT w.wave AS number, bool_or(w.is_recovery) AS recovery, min(w.created_at) AS created_at,"
        " CASE WHEN bool_or(shown = 'stopped') THEN 'stopped' WHEN bool_or(shown = 'working') THEN 'working'"
        "  WHEN bool_or(shown = 'reported') THEN 'auditing' WHEN bool_and(shown = 'accepted') THEN 'green'"
        "  WHEN bool_or(shown = 'accepted') THEN 'partial' ELSE 'failed' END AS result,"
        " json_agg(json_build_object('number', w.number, 'title', p.title, 'worker', w.worker,"
        "  'task_id', n.id, 'chat_id', n.chat_id, 'outcome', shown, 'note', w.note) ORDER BY w.number) AS tasks"
        " FROM wave_tasks w JOIN planned_tasks p USING (mission_id, number)"
        " JOIN missions m ON m.id = w.mission_id LEFT JOIN nodes n ON n.id = p.task_id,"
        " LATERAL (SELECT CASE WHEN w.outcome < 'accepted' AND m.status <> 'running' THEN 'stopped'"
        "  ELSE w.outcome::text END AS shown) s WHERE w.mission_id = $1 GROUP BY w.wave ORDER BY w.wave",
        DB_ARGS(mission_id), error);
}

static json_t *list_waves(Request *request, GError **error)
{
    if (!mission_check_owner(request, error))
        return NULL;
    g_autoptr(PGresult) rows = waves_read(request->db, request->id.text, error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

static json_t *list_plan(Request *request, GError **error)
{
    if (!mission_check_owner(request, error))
        return NULL;
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT number, title, objective, done_when, check_command, scope, template, status,"
        " to_json(after) AS after, (SELECT id FROM nodes WHERE id = task_id) AS task_id"
        " FROM planned_tasks WHERE mission_id = $1 ORDER BY number",
        DB_ARGS(request->id.text), error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

const Operation wave_operations[] = {
    { "GET", "/api/missions/{id}/plan", "missions plan", ACCESS_VIEWER, list_plan,
      "List the tasks that a mission in waves has planned", .output = &planned_shape,
      .list = true },
    { "GET", "/api/missions/{id}/waves", "missions waves", ACCESS_VIEWER, list_waves,
      "List a mission's waves, and how each task fared", .output = &wave_shape, .list = true },
    { 0 },
};
