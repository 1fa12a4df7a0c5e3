/* report.c - What waves add to a mission's report. */
#include "common/text.h"
#include "services/missions/waves/record.h"
#include "services/missions/waves/rejected.h"

enum { LINE_CHARS = 500 };

static void append_line(GString *text, const char *indent, const char *words)
{
    g_autofree char *line = text_summary(words, LINE_CHARS);
    g_string_append_printf(text, "\n%s- %s", indent, line);
}

static void append_wave(GString *text, const PGresult *waves, int row)
{
    g_string_append_printf(text, "\n- Wave %s%s: %s", row_text(waves, row, "number"),
                           row_bool(waves, row, "recovery") ? " (recovery)" : "",
                           row_text(waves, row, "result"));
    json_auto_t *tasks = row_value(waves, row, "tasks");
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const json_t *task = json_array_get(tasks, i);
        bool is_accepted = json_has_text(task, "outcome", "accepted");
        g_autofree char *line = g_strdup_printf(
            "Task %d, “%s”, by %s: %s. %s", (int)json_get_int(task, "number"),
            json_get_text(task, "title"), json_get_text(task, "worker"),
            json_get_text(task, "outcome"), is_accepted ? json_get_text(task, "note") : "");
        append_line(text, "  ", line);
    }
}

static void append_list(GString *text, const char *heading, const PGresult *rows)
{
    g_string_append_printf(text, "\n\n**%s**\n%s", heading, PQntuples(rows) ? "" : "\nNone.");
    for (int row = 0; row < PQntuples(rows); row++)
        append_line(text, "", row_text(rows, row, "text"));
}

static bool append_waves(const Mission *mission, GString *text, GError **error)
{
    g_autoptr(PGresult) waves = waves_read(mission->db, mission->id, error);
    g_string_append_printf(text, "\n- Waves: %d of %s\n\n**Goal**\n\n%s", PQntuples(waves),
                           mission_text(mission, "max_waves"), mission_text(mission, "goal"));
    if (PQntuples(waves) > 0)
        g_string_append(text, "\n\n**Waves**\n");
    for (int row = 0; row < PQntuples(waves); row++)
        append_wave(text, waves, row);
    return waves != NULL;
}

static bool append_undone(const Mission *mission, GString *text, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        mission->db,
        "SELECT format('Task %s, “%s”%s%s', number, title, CASE status WHEN 'dropped' THEN ' (dropped)' END, " SQL_IF_REJECTED
        ")"
        " AS text FROM planned_tasks p WHERE mission_id = $1 AND status <> 'accepted' ORDER BY number",
        DB_ARGS(mission->id), error);
    if (PQntuples(rows) > 0)
        append_list(text, "Not done", rows);
    return rows != NULL;
}

static bool append_errors(const Mission *mission, GString *text, GError **error)
{
    g_autoptr(PGresult) rows = db_query(mission->db,
                                        "SELECT text FROM milestones WHERE mission_id = $1"
                                        " AND kind IN ('error', 'recovery', 'check') ORDER BY id",
                                        DB_ARGS(mission->id), error);
    append_list(text, "Errors and recoveries", rows);
    return rows != NULL;
}

bool waves_append_report(const Mission *mission, GString *text, GError **error)
{
    return append_waves(mission, text, error) && append_undone(mission, text, error) &&
           append_errors(mission, text, error);
}
