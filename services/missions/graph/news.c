#include "services/missions/graph/news.h"

#include "common/chat/run_work.h"
#include "common/text.h"
#include "common/work/brief.h"
#include "services/missions/graph/command.h"
#include "services/missions/graph/face.h"

/* What must stop comes first, the newest first; then the turns, in the order that they ended. */
PGresult *news_read(const Graph *graph, GError **error)
{
    return db_query(
        graph->db,
        "SELECT n.id, must_stop, why_called_off(n) AS why,"
        " n.command IS NOT NULL OR n.tree_id IS NOT NULL AS has_check,"
        " r.status, r.provider_fault, coalesce(r.error, r.notice) AS cause,"
        " (SELECT CASE WHEN tool_calls IS NULL THEN text END FROM messages WHERE chat_id = r.chat_id"
        "  AND turn = r.turn AND role = 'assistant' ORDER BY version DESC LIMIT 1) AS reply"
        " FROM nodes n LEFT JOIN runs r ON r.id = n.run_id,"
        " LATERAL (SELECT " SQL_MUST_STOP " AS must_stop) judged WHERE n.id = ANY (array("
        "  SELECT id FROM nodes n WHERE graph_id = $1 AND " SQL_MUST_STOP
        "  UNION ALL SELECT id FROM nodes n WHERE graph_id = $1 AND " SQL_TURN_IS_OVER "))"
        " ORDER BY CASE WHEN must_stop THEN -n.number END, r.finished_at, n.number",
        DB_ARGS(graph->id.text), error);
}

static bool take_failure(const Graph *graph, const PGresult *rows, int row, GError **error)
{
    const char *id = row_text(rows, row, "id");
    const char *cause = row_text(rows, row, "cause");
    const char *fault = row_text(rows, row, "provider_fault");
    if (g_strcmp0(fault, "lasting") == 0)
        return node_fail(graph, id, "refused", cause, error);
    if (fault)
        return node_meet_outage(graph, id, cause, error);
    if (face_of(graph)->retries_only_outages)
        return node_fail(graph, id, "run", cause, error);
    return node_fail_attempt(graph, id, "run", cause, error);
}

static bool take_turn(const Graph *graph, const PGresult *rows, int row, GError **error)
{
    const char *id = row_text(rows, row, "id");
    const char *status = row_text(rows, row, "status");
    const char *cause = row_text(rows, row, "cause");
    const char *reply = row_text(rows, row, "reply") ?: "";
    if (!status)
        return node_cancel(graph, id, "Its chat was deleted.", error);
    if (g_str_equal(status, "failed"))
        return take_failure(graph, rows, row, error);
    if (g_strcmp0(cause, EMERGENCY_STOPPED) == 0)
        return node_interrupt(graph, id, error);
    if (g_str_equal(status, "cancelled"))
        return node_cancel(graph, id, cause ?: "Its turn was stopped.", error);

    if (text_is_blank(reply) && !face_of(graph)->allows_silence)
        return node_fail_attempt(graph, id, "silence", "Its turn ended without a result.", error);
    if (face_of(graph)->heeds_blocked && brief_result_is_blocked(reply))
        return node_fail(graph, id, "face", reply, error);
    if (!row_bool(rows, row, "has_check"))
        return node_complete(graph, id, reply, error);
    command_queue_up(graph, id, NULL, reply);
    return true;
}

bool news_take(const Graph *graph, const PGresult *rows, int row, GError **error)
{
    const char *id = row_text(rows, row, "id");
    const char *why = row_text(rows, row, "why");
    if (why)
        return node_cancel(graph, id, why, error);

    /* A turn that beat the pause is not done again. */
    bool is_complete = g_strcmp0(row_text(rows, row, "status"), "completed") == 0;
    if (row_bool(rows, row, "must_stop") && !is_complete)
        return node_interrupt(graph, id, error);
    return take_turn(graph, rows, row, error);
}
