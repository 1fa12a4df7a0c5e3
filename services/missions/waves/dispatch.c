#include "services/missions/waves/dispatch.h"

#include "common/mission/plan.h"
#include "services/missions/tasks/task.h"
#include "services/missions/waves/rejected.h"

/* Some task is always due: the first that is left comes after none that are. */
static const char due_sql[] =
    "SELECT p.*, n.id AS node_id, n.error AS node_error, c.project_id, c.shared,"
    " a.id AS agent_id, a.name AS worker, " SQL_WAS_REJECTED " AS was_rejected,"
    " to_json(array(SELECT b.id FROM planned_tasks e JOIN nodes b ON b.id = e.task_id"
    "  WHERE e.mission_id = $1 AND e.number = ANY (p.after) AND e.status = 'accepted'"
    "  AND b.status = 'completed')) AS blocker_ids"
    " FROM planned_tasks p JOIN missions m ON m.id = p.mission_id JOIN chats c ON c.id = m.chat_id"
    " JOIN agents a ON a.id = coalesce(m.worker_id, c.agent_id) LEFT JOIN nodes n ON n.id = p.task_id"
    " WHERE p.mission_id = $1"
    " AND p.status = (SELECT max(status) FROM planned_tasks WHERE mission_id = $1 AND status <= 'failed')"
    " AND NOT EXISTS (SELECT FROM planned_tasks WHERE mission_id = $1 AND number = ANY (p.after)"
    "  AND status < 'accepted') ORDER BY p.number LIMIT $2";

typedef struct {
    const Mission *mission;
    Graph board;
    const PGresult *tasks;
    bool may_check; /* a shell's policy may have changed since the plan was made */
} Wave;

static const char *command_of(const Wave *wave, int row)
{
    return wave->may_check ? row_text(wave->tasks, row, "check_command") : NULL;
}

/* The board adds its template, its check and any error that it knows of. */
static char *describe(const Wave *wave, int row)
{
    const PGresult *tasks = wave->tasks;
    GString *text = g_string_new(row_text(tasks, row, "objective"));
    g_string_append_printf(
        text,
        "\n\n**Scope:** %s\n\n**Done when:** %s\n\nA mission's agent planned this"
        " task. The mission's goal: %s",
        row_text(tasks, row, "scope"), row_text(tasks, row, "done_when"),
        mission_text(wave->mission, "goal"));
    if (row_text(tasks, row, "error") && !row_text(tasks, row, "node_error"))
        g_string_append_printf(text, "\n\nThis task was tried before, and not accepted: %s",
                               row_text(tasks, row, "error"));
    if (row_bool(tasks, row, "was_rejected"))
        g_string_append(text, "\n\nThe rejection reverted nothing. Undo whatever must not stay.");
    if (row_text(tasks, row, "answer"))
        g_string_append_printf(text, "\n\nThe mission's owner has since written: %s",
                               row_text(tasks, row, "answer"));
    return g_string_free(text, false);
}

static bool add_task(const Wave *wave, int row, const char *brief, Id *id, GError **error)
{
    const PGresult *tasks = wave->tasks;
    const Origin origin = {
        .person = id_from(mission_text(wave->mission, "owner_id")),
        .mission = id_from(wave->mission->id),
        .conversation = id_from(mission_text(wave->mission, "conversation_id") ?: ""),
        .project = id_from(row_text(tasks, row, "project_id") ?: ""),
        .shared = row_bool(tasks, row, "shared"),
        .depth = 1,
    };
    json_auto_t *blocker_ids = row_value(tasks, row, "blocker_ids");
    json_auto_t *data = json_pack("{s:b}", "in_wave", true);
    const NewTask task = {
        .node = { .origin = &origin,
                  .title = row_text(tasks, row, "title"),
                  .brief = brief,
                  .agent_id = row_text(tasks, row, "agent_id"),
                  .command = command_of(wave, row),
                  .blocker_ids = blocker_ids,
                  .max_attempts = 1,
                  .data = data },
        .template = row_text(tasks, row, "template"),
    };
    return task_create(&wave->board, &task, id, error);
}

/* A task that goes out again keeps its chat, so its worker sees what it did the first time. */
static void repeat_task(const Wave *wave, int row, const char *brief, const Id *id)
{
    json_auto_t *changes =
        json_pack("{s:s, s:s, s:s?}", "brief", brief, "agent_id",
                  row_text(wave->tasks, row, "agent_id"), "command", command_of(wave, row));
    node_edit(&wave->board, id->text, changes);
    node_release(&wave->board, id->text);
}

static bool send_out(const Wave *wave, int row, GError **error)
{
    const PGresult *tasks = wave->tasks;
    g_autofree char *brief = describe(wave, row);
    Id id = id_from(row_text(tasks, row, "node_id") ?: "");
    if (id.text[0])
        repeat_task(wave, row, brief, &id);
    else if (!add_task(wave, row, brief, &id, error))
        return false;

    db_defer(wave->board.db,
             "WITH p AS (UPDATE planned_tasks SET status = 'out', task_id = $3, check_command = $4"
             "  WHERE (mission_id, number) = ($1, $2))"
             " INSERT INTO wave_tasks (mission_id, number, wave, is_recovery, worker)"
             " SELECT id, $2, wave, $5::plan_status = 'failed', $6 FROM missions WHERE id = $1",
             DB_ARGS(wave->mission->id, row_text(tasks, row, "number"), id.text,
                     command_of(wave, row), row_text(tasks, row, "status"),
                     row_text(tasks, row, "worker")),
             NULL);
    return true;
}

static void note_wave(const Wave *wave)
{
    bool is_recovery = g_str_equal(row_text(wave->tasks, 0, "status"), "failed");
    bool repeats = false;
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, "Wave %d went out%s:", (int)mission_int(wave->mission, "wave") + 1,
                    is_recovery ? " as a recovery" : "");
    for (int row = 0; row < PQntuples(wave->tasks); row++) {
        bool is_again = row_text(wave->tasks, row, "error") != NULL;
        g_string_append_printf(note, "%s “%s”%s", row ? "," : "",
                               row_text(wave->tasks, row, "title"), is_again ? " again" : "");
        repeats |= is_again;
    }
    mission_note(wave->board.db, wave->mission->id, repeats ? "recovery" : "wave",
                 g_string_append_c(note, '.')->str);
}

bool dispatch_wave(const Mission *mission, GError **error)
{
    Wave wave = { .mission = mission };
    const NewGraph board = {
        .id = mission->id,
        .owner_id = mission_text(mission, "owner_id"),
        .width = (int)mission_int(mission, "wave_width"),
        .mission_id = mission->id,
    };
    if (!board_open(mission->db, &board, &wave.board, error))
        return false;
    g_autoptr(PGresult) tasks =
        db_query(mission->db, due_sql, DB_ARGS(mission->id, DB_INT(board.width)), error);
    if (PQntuples(tasks) == 0)
        return tasks && mission_pause(mission, NO_AGENT, true, error);

    wave.tasks = tasks;
    if (!plan_may_check(mission->db, mission->id, &wave.may_check, error))
        return false;
    graph_set_width(&wave.board, board.width);
    db_defer(mission->db, "UPDATE missions SET phase = 'working', wave = wave + 1 WHERE id = $1",
             DB_ARGS(mission->id), NULL);
    note_wave(&wave);
    for (int row = 0; row < PQntuples(tasks); row++)
        if (!send_out(&wave, row, error))
            return false;
    return true;
}
