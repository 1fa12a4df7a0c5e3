#include "services/missions/missions/step.h"

#include "common/hint.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/missions/missions/prompts.h"
#include "services/missions/missions/report.h"
#include "services/missions/waves/waves.h"

/* Turns in a row with no tool call: after so many it backs off, and after so many it asks. */
enum { IDLE_TO_BACK_OFF = 5, IDLE_TO_ASK = 8, FAILURES_TO_ASK = 5 };

/* In units of COVEY_RETRY_MS: half a minute and five seconds by default. Each next one is twice
 * that. */
enum { IDLE_PAUSE = 60, FAILURE_PAUSE = 10 };

#define ASKS " Write in its chat to tell it how to go on."

/* SQL that is true of `missions m` once its owner has written in its chat since it asked. The
 * chat's time spares each sweep a search through all the mission's runs. */
#define SQL_IS_ANSWERED                                                                            \
    "m.asks AND (SELECT updated_at FROM chats WHERE id = m.chat_id) > m.changed_at"                \
    " AND (SELECT created_at FROM runs WHERE chat_id = m.chat_id AND owner_id = m.owner_id"        \
    " AND origin = 'person' ORDER BY turn DESC LIMIT 1) > m.changed_at"

/* Taking in a run that has ended */

/* Feedback is kept until a turn has got through with it. */
static void forget_run(const Mission *mission, int64_t idle_turns, int64_t failures, int64_t pause)
{
    db_defer(
        mission->db,
        "UPDATE missions SET run_id = NULL, idle_turns = $2, failures = $3, next_at = in_ms($4),"
        " feedback = CASE WHEN $3 > 0 THEN feedback END WHERE id = $1",
        DB_ARGS(mission->id, DB_INT(idle_turns), DB_INT(failures),
                DB_INT(pause * settings.retry_ms)),
        NULL);
}

bool step_take_verdict(const Mission *mission, const char *objection, GError **error)
{
    if (!objection)
        return mission_end(mission, "completed", "Its check agreed.", error);

    g_autofree char *note = g_strconcat("The claim to be done was turned down. ", objection, NULL);
    mission_note(mission->db, mission->id, "check", note);
    db_defer(
        mission->db,
        "UPDATE missions SET claim = NULL, feedback = $2, run_id = NULL, failures = 0, lease = NULL,"
        " deadline = NULL WHERE id = $1" RETURNING_MISSION,
        DB_ARGS(mission->id, objection), mission_announce);
    return true;
}

static bool take_failure(const Mission *mission, GError **error)
{
    const char *cause = mission_text(mission, "run_error");
    int64_t failures = mission_int(mission, "failures") + 1;
    if (mission_text(mission, "refusing_cap"))
        return mission_end(mission, "budget_exhausted", cause, error);
    if (failures < FAILURES_TO_ASK || mission_has(mission, "is_out_of_turns")) {
        forget_run(mission, mission_int(mission, "idle_turns"), failures,
                   FAILURE_PAUSE << (failures - 1));
        return true;
    }
    g_autofree char *reason =
        g_strdup_printf("It failed %d times in a row: %s" ASKS, FAILURES_TO_ASK, cause);
    return mission_pause(mission, reason, true, error);
}

static bool take_turn(const Mission *mission, GError **error)
{
    int64_t idle = mission_has(mission, "run_acted") ? 0 : mission_int(mission, "idle_turns") + 1;
    if (idle >= IDLE_TO_ASK && !mission_has(mission, "is_out_of_turns"))
        return mission_pause(mission, "The agent keeps talking without doing anything." ASKS, true,
                             error);
    waves_take_turn(mission);
    forget_run(mission, idle, 0,
               idle < IDLE_TO_BACK_OFF ? 0 : IDLE_PAUSE << (idle - IDLE_TO_BACK_OFF));
    return true;
}

/* What the agent claimed stands even if the rest of its turn failed, as for want of budget. */
static bool take_run(const Mission *mission, GError **error)
{
    const char *status = mission_text(mission, "run_status");
    bool is_check = mission_has(mission, "run_is_check");
    bool has_spoken =
        !is_check && (mission_text(mission, "claim") || mission_text(mission, "surrender"));
    if (!status || g_str_equal(status, "cancelled"))
        return mission_pause(mission, mission_text(mission, "run_error") ?: "Its turn was stopped.",
                             false, error);
    if (g_str_equal(status, "failed") && mission_is_in_waves(mission)) {
        g_autofree char *note = g_strconcat("A turn of the mission's own failed. ",
                                            mission_text(mission, "run_error"), NULL);
        mission_note(mission->db, mission->id, "error", note);
    }
    if (g_str_equal(status, "failed") && !has_spoken)
        return take_failure(mission, error);
    mission_forget_refusal(mission);
    if (!is_check)
        return take_turn(mission, error);

    const char *verdict = mission_text(mission, "verdict");
    const char *objection = text_is_blank(verdict) ? "The evaluation gave no verdict." : verdict;
    return step_take_verdict(mission, verdict_is_met(verdict) ? NULL : objection, error);
}

/* Setting the next thing going */

static bool enqueue(const Mission *mission, RunOrigin origin, GError **error)
{
    bool is_turn = origin == ORIGIN_MISSION;
    g_autofree char *text =
        is_turn ? prompt_for_turn(mission, error) : prompt_for_evaluation(mission);
    if (!text)
        return false;
    const RunRequest request = {
        .owner_id = mission_text(mission, "owner_id"),
        .chat_id = mission_text(mission, "chat_id"),
        .text = text,
        .origin = origin,
        .origin_id = mission->id,
        .mission_id = mission->id,
        .conversation_id = mission_text(mission, "conversation_id"),
    };
    RunTicket ticket;
    g_autoptr(GError) cause = NULL;
    if (!run_enqueue(mission->db, &request, &ticket, &cause)) {
        if (!error_may_pass(cause))
            return mission_pause(mission, cause->message, true, error);
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    db_defer(mission->db,
             "UPDATE missions SET run_id = $2, turns = turns + $3::boolean::integer WHERE id = $1",
             DB_ARGS(mission->id, ticket.run.text, DB_BOOL(is_turn)), NULL);
    hint_after_commit(mission->db, "mission", request.owner_id, mission->id);
    return true;
}

static bool judge_claim(const Mission *mission, const char *lease, bool *must_check, GError **error)
{
    if (text_is_blank(mission_text(mission, "check_command")))
        return text_is_blank(mission_text(mission, "criteria"))
                   ? mission_end(mission, "completed",
                                 "The agent says so; it has no criteria to check.", error)
                   : enqueue(mission, ORIGIN_CHECK, error);
    if (!mission_has(mission, "may_write"))
        return mission_pause(
            mission, "Its check command needs a project that you may take part in.", true, error);

    *must_check = true;
    db_defer(mission->db, "UPDATE missions SET lease = $2, deadline = in_ms($3) WHERE id = $1",
             DB_ARGS(mission->id, lease, DB_INT(settings.lease_ms)), NULL);
    return true;
}

static bool go_on(Mission *mission, const char *lease, bool *must_check, GError **error)
{
    if (mission_text(mission, "surrender"))
        return mission_end(mission, "failed", mission_text(mission, "surrender"), error);
    if (mission_has(mission, "is_out_of_turns"))
        return mission_end(mission, "budget_exhausted", "It has had all its turns.", error);
    if (!mission_has(mission, "is_due") || mission_has(mission, "is_being_checked"))
        return true;

    bool agents_turn = false;
    if (!waves_step(mission, &agents_turn, error))
        return false;
    if (!agents_turn)
        return true;
    return mission_text(mission, "claim") ? judge_claim(mission, lease, must_check, error)
                                          : enqueue(mission, ORIGIN_MISSION, error);
}

static bool has_open_run(const Mission *mission)
{
    static const char *const open[] = { "queued", "running", "waiting", NULL };
    return g_strv_contains(open, mission_text(mission, "run_status") ?: "");
}

static bool resume_if_answered(const Mission *mission, GError **error)
{
    g_autoptr(PGresult) answered =
        db_query(mission->db, "SELECT FROM missions m WHERE id = $1 AND " SQL_IS_ANSWERED,
                 DB_ARGS(mission->id), error);
    if (PQntuples(answered) > 0)
        mission_start(mission);
    return answered != NULL;
}

bool step_mission(Mission *mission, const char *lease, bool *must_check, GError **error)
{
    *must_check = false;
    if (!mission_lock(mission, NULL, error))
        return false;
    if (mission_has(mission, "is_called_off"))
        return mission_end(mission, "cancelled", "Someone typed /goal stop in its chat.", error);
    if (!mission_is(mission, "running"))
        return !mission_has(mission, "asks") || resume_if_answered(mission, error);

    if (mission_has(mission, "is_out_of_time")) {
        mission_forget_refusal(mission);
        return mission_end(mission, "budget_exhausted", "Its time is up.", error);
    }
    if (mission_has(mission, "is_stopped"))
        return mission_pause(mission, "An admin used the emergency stop.", false, error);
    if (!mission_has(mission, "has_owner"))
        return mission_pause(mission, "Its owner may no longer use agents.", false, error);
    if (!mission_has(mission, "takes_part"))
        return mission_pause(mission, "Its owner may no longer take part in its chat.", false,
                             error);
    if (mission_has(mission, "is_report_due") && !report_make(mission, false, error))
        return false;
    if (has_open_run(mission))
        return true;

    if (mission_text(mission, "run_id") &&
        (!take_run(mission, error) || !mission_lock(mission, NULL, error)))
        return false;
    return !mission_is(mission, "running") || go_on(mission, lease, must_check, error);
}

bool step_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT id, owner_id FROM missions m WHERE status IN ('draft', 'running', 'paused') AND ("
        " id = (SELECT called_off FROM chats WHERE id = m.chat_id)"
        " OR (status = 'paused' AND " SQL_IS_ANSWERED
        ") OR (status = 'running' AND (report_at <= now()"
        "  OR mission_ms(m) >= max_seconds * 1000::bigint OR EXISTS (TABLE emergency_stop)"
        "  OR (SELECT deactivated_at IS NOT NULL OR role < 'member' FROM users WHERE id = m.owner_id)"
        "  OR (next_at <= now() AND (deadline > now()) IS NOT TRUE AND NOT is_waiting_for_wave(m)"
        "   AND NOT EXISTS (SELECT FROM runs WHERE id = m.run_id AND finished_at IS NULL)))))",
        DB_NO_ARGS, error);
    if (rows)
        mission_announce(rows);
    return rows != NULL;
}
