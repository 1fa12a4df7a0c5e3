/* mission.c - The tools with which an agent reports on its mission. */
#include "common/mission/mission.h"
#include "common/mission/plan.h"
#include "common/work/brief.h"
#include "services/chat/mission/planning.h"
#include "services/chat/tools/tables.h"

typedef struct {
    const ToolCall *call;
    const char *kind; /* of milestone: progress, claim or surrender */
} Note;

static bool store(Db *db, void *data, GError **error)
{
    const Note *note = data;
    const char *run_id = note->call->run->id.text;
    const char *text = tool_text(note->call, "text");
    if (g_str_equal(note->kind, "claim") && !plan_allow_claim(db, run_id, error))
        return false;

    g_autoptr(PGresult) rows = db_query(
        db,
        "UPDATE missions m SET claim = CASE $2::milestone_kind WHEN 'claim' THEN $3 ELSE claim END,"
        " surrender = CASE $2 WHEN 'surrender' THEN $3 ELSE surrender END FROM runs r"
        " WHERE r.id = $1 AND r.origin = 'mission' AND m.id = r.origin_id AND m.run_id = $1"
        " RETURNING m.id",
        DB_ARGS(run_id, note->kind, text), error);
    if (rows && PQntuples(rows) == 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "Only a running mission's own turn can do this. Just answer the person.");
    if (rows)
        mission_note(db, row_text(rows, 0, "id"), note->kind, text);
    return rows != NULL;
}

static bool record_milestone(const ToolCall *call, ToolResult *result, GError **error)
{
    if (!db_transact(call->db, store, &(Note){ call, "progress" }, error))
        return false;
    g_string_append(result->text, "Recorded.");
    return true;
}

static bool claim_completion(const ToolCall *call, ToolResult *result, GError **error)
{
    if (!db_transact(call->db, store, &(Note){ call, "claim" }, error))
        return false;
    g_string_append(result->text, "Noted. End your turn now, and any check will follow.");
    return true;
}

static bool give_up(const ToolCall *call, ToolResult *result, GError **error)
{
    if (!db_transact(call->db, store, &(Note){ call, "surrender" }, error))
        return false;
    g_string_append(result->text, "Noted. End your turn now.");
    return true;
}

typedef struct {
    const ToolCall *call;
    PlanChange change;
    GString *reply;
} Planning;

static bool try_change(Db *db, void *data, GError **error)
{
    const Planning *planning = data;
    return planning->change(db, planning->call->run->id.text, planning->call->arguments,
                            g_string_truncate(planning->reply, 0), error);
}

static bool change_plan(const ToolCall *call, PlanChange change, ToolResult *result, GError **error)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!db_transact(call->db, try_change, &(Planning){ call, change, reply }, error))
        return false;
    g_string_append(result->text, reply->str);
    return true;
}

static bool make_plan(const ToolCall *call, ToolResult *result, GError **error)
{
    return change_plan(call, plan_make, result, error);
}

static bool audit_wave(const ToolCall *call, ToolResult *result, GError **error)
{
    return change_plan(call, plan_audit, result, error);
}

static bool drop_task(const ToolCall *call, ToolResult *result, GError **error)
{
    return change_plan(call, plan_drop, result, error);
}

static const Shape task_input = {
    .fields = FIELDS(
        { "title", FIELD_LINE, .max = 80 },
        { "objective", FIELD_TEXT, .min = 1, .max = 8000,
          .about = "All that its worker needs to know. It sees the goal, but not this chat." },
        { "done_when", FIELD_TEXT, .min = 1, .max = 2000,
          .about = "What you will look at to accept it." },
        { "check_command", FIELD_TEXT, .optional = true, .max = 4000,
          .about = "A shell command that must also exit with 0. It has no network." },
        { "scope", FIELD_TEXT, .min = 1, .max = 2000,
          .about = "The files or subjects that it may touch. Workers share one folder." },
        { "template", FIELD_TEXT, .optional = true, .choices = BRIEF_TEMPLATES,
          .about = BRIEF_TEMPLATE_ABOUT },
        { "after", FIELD_INTEGER, .optional = true, .list = true, .min = 1,
          .max = MAX_PLANNED_TASKS, .max_items = MAX_PLANNED_TASKS,
          .about = "Earlier tasks in this list, counted from 1, whose results it needs." }),
};

#define TASK_NUMBER "task", FIELD_INTEGER, .min = 1, .max = G_MAXINT, .about = "Its number."

static const Shape verdict_input = {
    .fields = FIELDS({ TASK_NUMBER }, { "verdict", FIELD_TEXT, .choices = "accept reject" },
                     { "reason", FIELD_TEXT, .min = 1, .max = 2000, .about = "What you found." }),
};

const Tool mission_tools[] = {
    {
        .name = "mission_milestone",
        .description =
            "Record something that the mission has achieved or learnt, for its owner's reports.",
        .input = SHAPE({ "text", FIELD_TEXT, .min = 1, .max = 2000 }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_missions = true,
        .run = record_milestone,
    },
    {
        .name = "mission_complete",
        .description = "Say that the mission's goal is reached. Use it only when it is.",
        .input = SHAPE({ "text", FIELD_TEXT, .min = 1, .max = 8000,
                         .about = "The result, and how to verify it." }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_missions = true,
        .run = claim_completion,
    },
    {
        .name = "mission_fail",
        .description =
            "Give the mission up, if its goal cannot be reached. If a person could help, ask instead.",
        .input = SHAPE({ "text", FIELD_TEXT, .min = 1, .max = 2000, .about = "Why." }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_missions = true,
        .run = give_up,
    },
    {
        .name = "mission_plan",
        .description = "Split the mission's goal into 3 to 7 checkable tasks for workers.",
        .input = SHAPE({ "tasks", FIELD_RECORD, .shape = &task_input, .list = true }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_waves = true,
        .run = make_plan,
    },
    {
        .name = "mission_audit",
        .description = "Accept or reject each result of the wave that has just ended.",
        .input = SHAPE({ "verdicts", FIELD_RECORD, .shape = &verdict_input, .list = true,
                         .max_items = MAX_PLANNED_TASKS }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_waves = true,
        .run = audit_wave,
    },
    {
        .name = "mission_drop",
        .description = "Give up a planned task, because of what the person has just written.",
        .input = SHAPE({ TASK_NUMBER }, { "reason", FIELD_TEXT, .min = 1, .max = 2000 }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_waves = true,
        .run = drop_task,
    },
    { 0 },
};
