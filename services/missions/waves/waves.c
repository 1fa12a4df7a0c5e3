#include "services/missions/waves/waves.h"

#include "common/text.h"
#include "services/missions/waves/dispatch.h"
#include "services/missions/waves/rejected.h"
#include "services/missions/waves/results.h"

enum { EVIDENCE_CHARS = 400, ANSWER_CHARS = 8000 };

static void set_phase(const Mission *mission, const char *phase)
{
    db_defer(mission->db, "UPDATE missions SET phase = $2 WHERE id = $1",
             DB_ARGS(mission->id, phase), NULL);
}

/* Waiting for a person */

static bool ask(const Mission *mission, const char *question, GError **error)
{
    db_defer(
        mission->db,
        "UPDATE missions SET phase = 'asking', asked_wave = wave, asked_at = now() WHERE id = $1",
        DB_ARGS(mission->id), NULL);
    return mission_pause(mission, question, true, error);
}

static bool ask_for_help(const Mission *mission, const PGresult *stuck, GError **error)
{
    g_autoptr(GString) question = g_string_new("It needs your help.");
    for (int row = 0; row < PQntuples(stuck); row++) {
        g_autofree char *evidence = text_summary(row_text(stuck, row, "error"), EVIDENCE_CHARS);
        g_string_append_printf(question, "\nTask %s, “%s”%s: %s", row_text(stuck, row, "number"),
                               row_text(stuck, row, "title"), row_text(stuck, row, "remains"),
                               evidence);
    }
    g_string_append(question,
                    "\nWrite in its chat to say how to go on, or put it right and resume.");
    return ask(mission, question->str, error);
}

static bool stop_at_checkpoint(const Mission *mission, GError **error)
{
    g_autofree char *question = g_strdup_printf(
        "Wave %s is over, and this is its checkpoint. Resume it, or write in its chat to steer it.",
        mission_text(mission, "wave"));
    return ask(mission, question, error);
}

/* It has been resumed, with words or without. Words may undo a claim, so that is made afresh. */
static void take_answer(const Mission *mission)
{
    db_defer(
        mission->db,
        "WITH said AS (SELECT right(string_agg(s.text, E'\\n\\n' ORDER BY s.version), $2) AS text"
        "  FROM missions m JOIN runs r ON (r.chat_id, r.owner_id) = (m.chat_id, m.owner_id)"
        "  JOIN messages s ON (s.chat_id, s.turn) = (r.chat_id, r.turn) WHERE m.id = $1"
        "  AND r.origin = 'person' AND r.created_at > m.asked_at AND s.role = 'user'),"
        " told AS (UPDATE planned_tasks SET answer = coalesce((TABLE said), answer),"
        "  status = CASE status WHEN 'stuck' THEN 'pending' ELSE status END"
        "  WHERE mission_id = $1 AND status < 'accepted')"
        " UPDATE missions SET claim = CASE WHEN said.text IS NULL THEN claim END,"
        " phase = CASE WHEN said.text IS NULL THEN 'between' ELSE 'answered' END::wave_phase"
        " FROM said WHERE id = $1",
        DB_ARGS(mission->id, DB_INT(ANSWER_CHARS)), NULL);
}

void waves_take_turn(const Mission *mission)
{
    if (waves_are(mission, "answered"))
        set_phase(mission, "between");
}

/* Between waves */

bool waves_are_spent(const Mission *mission)
{
    return waves_are(mission, "between") && mission_has(mission, "has_tasks_left") &&
           mission_int(mission, "wave") >= mission_int(mission, "max_waves");
}

/* Only a person can start it again, so this stands in for the wave's checkpoint. */
static bool run_out(const Mission *mission, GError **error)
{
    db_defer(mission->db, "UPDATE missions SET asked_wave = wave WHERE id = $1",
             DB_ARGS(mission->id), NULL);
    return mission_end(mission, "budget_exhausted", "It has had all its waves.", error);
}

static bool go_on(const Mission *mission, bool *agents_turn, GError **error)
{
    if (waves_are_spent(mission))
        return run_out(mission, error);

    g_autoptr(PGresult) stuck =
        db_query(mission->db,
                 "SELECT number, title, error, " SQL_IF_REJECTED " AS remains FROM planned_tasks p"
                 " WHERE mission_id = $1 AND status = 'stuck' ORDER BY 1",
                 DB_ARGS(mission->id), error);
    if (!stuck)
        return false;
    if (PQntuples(stuck) > 0)
        return ask_for_help(mission, stuck, error);
    if (mission_has(mission, "checkpoints") &&
        mission_int(mission, "asked_wave") < mission_int(mission, "wave"))
        return stop_at_checkpoint(mission, error);

    *agents_turn = !mission_has(mission, "has_tasks_left");
    return *agents_turn || dispatch_wave(mission, error);
}

/* A wave of which no result came leaves nothing to audit. */
static bool await_wave(const Mission *mission, GError **error)
{
    g_autofree char *refusal = NULL;
    if (!results_take(mission, &refusal, error))
        return false;
    if (refusal) {
        mission_note(mission->db, mission->id, "error", refusal);
        return mission_end(mission, "budget_exhausted", refusal, error);
    }

    db_defer(
        mission->db,
        "UPDATE missions m SET next_at = now(), phase = CASE WHEN EXISTS (SELECT FROM wave_tasks"
        "  WHERE (mission_id, wave, outcome) = (m.id, m.wave, 'reported'))"
        " THEN 'auditing' ELSE 'between' END::wave_phase WHERE id = $1 AND NOT EXISTS ("
        "  SELECT FROM wave_tasks WHERE (mission_id, wave, outcome) = (m.id, m.wave, 'working'))",
        DB_ARGS(mission->id), NULL);
    return true;
}

bool waves_step(Mission *mission, bool *agents_turn, GError **error)
{
    *agents_turn = true;
    if (waves_are(mission, "asking")) {
        take_answer(mission);
        if (!mission_lock(mission, NULL, error))
            return false;
    }
    if (waves_are(mission, "working")) {
        if (!await_wave(mission, error) || !mission_lock(mission, NULL, error))
            return false;
        *agents_turn = !waves_are(mission, "working");
        if (*agents_turn)
            mission_forget_refusal(mission);
    }
    if (!waves_are(mission, "between"))
        return true;
    *agents_turn = false;
    return go_on(mission, agents_turn, error);
}

void waves_notice_board(const Graph *board)
{
    db_defer(board->db, "SELECT id, owner_id FROM missions WHERE id = $1 AND phase = 'working'",
             DB_ARGS(board->id.text), mission_announce);
}
