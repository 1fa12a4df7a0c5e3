#include "services/missions/missions/state.h"

#include "common/mission/plan.h"
#include "common/notification.h"
#include "common/outbox.h"
#include "common/work/graph.h"
#include "services/missions/missions/report.h"
#include "services/missions/waves/results.h"

bool mission_lock(Mission *mission, const char *owner_id, GError **error)
{
    db_defer(
        mission->db,
        "SELECT FROM missions WHERE id = $1 AND owner_id = coalesce($2, owner_id) FOR NO KEY UPDATE",
        DB_ARGS(mission->id, owner_id), NULL);
    PQclear(mission->row);
    mission->row = db_query_one(
        mission->db,
        "SELECT m.*, m.next_at <= now() AS is_due, m.report_at <= now() AS is_report_due,"
        " mission_ms(m) >= m.max_seconds * 1000::bigint AS is_out_of_time,"
        " m.turns >= m.max_turns AND m.claim IS NULL AS is_out_of_turns,"
        " c.called_off = m.id AND m.status IN ('draft', 'running', 'paused') AS is_called_off,"
        " m.deadline > now() AS is_being_checked, folder_of(c) AS folder, EXISTS (TABLE emergency_stop) AS is_stopped,"
        " (SELECT deactivated_at IS NULL AND role >= 'member' FROM users WHERE id = m.owner_id) AS has_owner,"
        " may(c, m.owner_id, 'participate') OR EXISTS (SELECT FROM conversations v JOIN identities i USING (connector_id)"
        "  WHERE v.id = m.conversation_id AND v.connector_id = c.connector_id AND i.user_id = m.owner_id"
        "  AND may_act_as(i.id, m.owner_id)) AS takes_part,"
        " (SELECT may(p, m.owner_id, 'participate') FROM projects p WHERE id = c.project_id) IS NOT FALSE AS may_write,"
        " (SELECT min(unit::text) FROM budgets WHERE mission_id = m.id AND refused) AS refusing_cap,"
        " m.phase IS NOT NULL AND " SQL_HAS_TASKS_LEFT " AS has_tasks_left,"
        " r.status AS run_status, r.origin = 'check' AS run_is_check, coalesce(r.error, r.notice) AS run_error,"
        " EXISTS (SELECT FROM messages WHERE chat_id = r.chat_id AND turn = r.turn AND role = 'tool') AS run_acted,"
        " (SELECT right(text, 4000) FROM messages WHERE chat_id = r.chat_id AND turn = r.turn"
        "  AND role = 'assistant' AND r.origin = 'check' ORDER BY version DESC LIMIT 1) AS verdict"
        " FROM missions m JOIN chats c ON c.id = m.chat_id LEFT JOIN runs r ON r.id = m.run_id"
        " WHERE m.id = $1 AND m.owner_id = coalesce($2, m.owner_id)",
        DB_ARGS(mission->id, owner_id), "mission", error);
    return mission->row != NULL;
}

static void set_status(const Mission *mission, const char *status, const char *reason, bool asks)
{
    db_defer(
        mission->db,
        "UPDATE missions m SET status = $2::mission_status, reason = $3, asks = $4, earlier_ms = mission_ms(m),"
        " changed_at = now(), idle_turns = 0, failures = 0, run_id = NULL, surrender = NULL, lease = NULL,"
        " deadline = NULL, next_at = now(), report_at = now() + report_seconds * interval '1 s'"
        " WHERE id = $1" RETURNING_MISSION,
        DB_ARGS(mission->id, status, reason, DB_BOOL(asks)), mission_announce);
    graph_wake_mission(mission->db, mission->id);
}

void mission_start(const Mission *mission)
{
    set_status(mission, "running", NULL, false);
    mission_note(mission->db, mission->id, "status",
                 mission_is(mission, "draft") ? "Started." : "Resumed.");
}

bool mission_void_check(const Mission *mission, GError **error)
{
    bool is_evaluating = mission_has(mission, "run_is_check");
    db_defer(
        mission->db,
        "UPDATE missions SET lease = NULL, deadline = NULL, run_id = CASE WHEN NOT $2 THEN run_id END WHERE id = $1",
        DB_ARGS(mission->id, DB_BOOL(is_evaluating)), NULL);
    return !is_evaluating || run_cancel(mission->db, NULL, mission_text(mission, "run_id"), error);
}

void mission_forget_refusal(const Mission *mission)
{
    if (mission_text(mission, "refusing_cap"))
        db_defer(mission->db,
                 "UPDATE budgets SET refused = false WHERE mission_id = $1 AND refused",
                 DB_ARGS(mission->id), NULL);
}

static bool halt(const Mission *mission, const char *status, const char *opening,
                 const char *reason, bool asks, GError **error)
{
    const char *run_id = mission_text(mission, "run_id");
    set_status(mission, status, reason, asks); /* first, since graphs are locked before chats */
    if (run_id && mission_text(mission, "run_status") &&
        !run_cancel(mission->db, NULL, run_id, error))
        return false;

    g_autofree char *note = g_strconcat(opening, " ", reason, NULL);
    mission_note(mission->db, mission->id, "status", note);
    return true;
}

bool mission_pause(const Mission *mission, const char *reason, bool asks, GError **error)
{
    g_autofree char *line =
        g_strdup_printf("The mission “%s” is paused. %s", mission_text(mission, "title"), reason);
    mission_forget_refusal(mission);
    return halt(mission, "paused", "Paused.", reason, asks, error) &&
           (!asks || mission_tell(mission, line, line, error));
}

bool mission_end(const Mission *mission, const char *status, const char *reason, GError **error)
{
    /* One that had reached a cap has had its final report, and a draft has nothing to report. */
    bool reports = mission_is(mission, "running") || mission_is(mission, "paused");
    if (reports && mission_is_in_waves(mission) && !results_take(mission, NULL, error))
        return false;
    return halt(mission, status, "Ended.", reason, false, error) &&
           (!reports || report_make(mission, true, error));
}

bool mission_tell(const Mission *mission, const char *line, const char *markdown, GError **error)
{
    const NewDelivery delivery = {
        .conversation_id = mission_text(mission, "conversation_id"),
        .kind = "notice",
        .text = markdown,
        .chat_id = mission_text(mission, "chat_id"),
    };
    if (delivery.conversation_id)
        outbox_add(mission->db, &delivery);
    g_autofree char *path = g_strconcat("/missions/", mission->id, NULL);
    return notification_add(mission->db, mission_text(mission, "owner_id"), line, path, error);
}
