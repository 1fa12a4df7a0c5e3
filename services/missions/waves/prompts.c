#include "services/missions/waves/prompts.h"

#include "common/fence.h"
#include "common/mission/plan.h"
#include "common/sandbox/git.h"
#include "services/missions/waves/rejected.h"
#include "services/missions/waves/waves.h"

/* What a worker wrote or named is fenced, so that it cannot pass for another task's part. */
static void append_part(GString *text, const PGresult *tasks, int row)
{
    const bool has_read_outside = row_bool(tasks, row, "has_read_outside");
    g_string_append_printf(text, "\n\n## Task %s: %s\n\n", row_text(tasks, row, "number"),
                           row_text(tasks, row, "title"));
    if (!row_bool(tasks, row, "has_result")) {
        fence_append_result(g_string_append(text, "It failed, and takes no verdict.\n\n"),
                            row_text(tasks, row, "note"), has_read_outside);
        return;
    }

    g_string_append_printf(text, "Done when: %s\n\nScope: %s\n\n",
                           row_text(tasks, row, "done_when"), row_text(tasks, row, "scope"));
    if (row_text(tasks, row, "check_command"))
        g_string_append_printf(text, "This has passed: %s\n\n",
                               row_text(tasks, row, "check_command"));
    fence_append_result(text, row_text(tasks, row, "result"), has_read_outside);
    json_auto_t *changed = row_value(tasks, row, "changed");
    if (json_is_array(changed))
        fence_append_result(g_string_append(text, "\n\nThe files that git saw it change:\n\n"),
                            row_text(tasks, row, "changed"), has_read_outside);
    if (json_array_size(changed) == GIT_MAX_CONFLICTS)
        g_string_append(text, "\n\nThose are the first, and there may be more.");
}

static bool append_audit(const Mission *mission, GString *text, GError **error)
{
    g_autoptr(PGresult) tasks = db_query(
        mission->db,
        "SELECT number, title, outcome = 'reported' AS has_result, done_when, scope, check_command,"
        " result, note, (SELECT changed FROM worktrees WHERE id = p.task_id AND head IS NOT NULL)," SQL_HAS_READ_OUTSIDE(
            "(SELECT chat_id FROM nodes WHERE id = p.task_id)") " FROM wave_tasks JOIN planned_tasks p USING (mission_id, number)"
                                                                " WHERE mission_id = $1 AND wave = $2 ORDER BY number",
        DB_ARGS(mission->id, mission_text(mission, "wave")), error);
    g_string_append_printf(text, "Audit wave %s.", mission_text(mission, "wave"));
    for (int row = 0; row < PQntuples(tasks); row++)
        append_part(text, tasks, row);
    g_string_append(
        text,
        "\n\nLook for yourself where you can, and then call mission_audit with a verdict on each"
        " task that has a result. Reject one that went beyond its scope. A worker is told your reason for a rejection.");
    return tasks != NULL;
}

static bool append_answer(const Mission *mission, GString *text, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        mission->db,
        "SELECT string_agg(format('- Task %s: %s%s%s', number, title, " SQL_IF_REJECTED
        ", '. It went wrong: ' || error),"
        " E'\\n' ORDER BY number) AS tasks FROM planned_tasks p WHERE mission_id = $1 AND status < 'accepted'",
        DB_ARGS(mission->id), error);
    if (rows)
        g_string_append_printf(
            text,
            "The mission waited for the person, who has written above. These tasks are left:\n\n%s"
            "\n\nWhen you end your turn they go out, with the person's words. If those call for it, "
            "first use mission_drop, or mission_plan to replace them all.",
            row_text(rows, 0, "tasks"));
    return rows != NULL;
}

static void append_planning(const Mission *mission, GString *text)
{
    if (mission_int(mission, "wave") == 0)
        g_string_append_printf(
            text,
            "Workers will do this, in waves that you audit. Look around first if you must, and ask "
            "the person (at most %d questions) only what you cannot find out. Then call mission_plan.",
            MAX_CLARIFYING_QUESTIONS);
    else
        g_string_append(text, "No planned task is left. Call mission_complete if the goal is "
                              "reached, or else mission_plan.");
    g_string_append_printf(
        text, " Waves left: %d. Tasks in a wave: at most %s.",
        (int)MAX(mission_int(mission, "max_waves") - mission_int(mission, "wave"), 0),
        mission_text(mission, "wave_width"));
}

bool waves_append_prompt(const Mission *mission, GString *text, GError **error)
{
    if (waves_are(mission, "auditing"))
        return append_audit(mission, text, error);
    if (mission_has(mission, "has_tasks_left"))
        return append_answer(mission, text, error);
    append_planning(mission, text);
    return true;
}
