#include "services/missions/graph/step.h"

#include "common/chat/run_work.h"
#include "common/text.h"
#include "common/work/brief.h"
#include "services/missions/graph/command.h"
#include "services/missions/graph/face.h"
#include "services/missions/graph/start.h"

/* Bounds how long one step holds the lock. The rest is left for the next. */
enum { MAX_STARTS = 200 };

/* SQL that is true of `nodes n` if it must stop for the sake of what it is part of. */
#define SQL_MUST_STOP                                                                              \
    "n.finished_at IS NULL AND (n.bound OR n.mission_id IS NOT NULL) AND (why_called_off(n)"       \
    " IS NOT NULL OR (n.status IN ('running', 'checking') AND is_suspended(n)))"

#define SQL_TURN_IS_OVER                                                                           \
    "n.status = 'running' AND (SELECT finished_at IS NULL FROM runs WHERE id = n.run_id) IS NOT TRUE"

static bool stop_unwanted(const Graph *graph, const PGresult *rows, int row, GError **error)
{
    const char *id = row_text(rows, row, "id");
    const char *why = row_text(rows, row, "why");
    return why ? node_cancel(graph, id, why, error) : node_interrupt(graph, id, error);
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
        return node_fail_attempt(graph, id, "run", cause, error);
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

/* What must stop comes first, the newest before the rest; then the turns, in the order they ended.
 */
static bool take_news(const Graph *graph, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        graph->db,
        "SELECT n.id, must_stop, why_called_off(n) AS why, n.command IS NOT NULL AS has_check,"
        " r.status, coalesce(r.error, r.notice) AS cause,"
        " (SELECT CASE WHEN tool_calls IS NULL THEN text END FROM messages WHERE chat_id = r.chat_id"
        "  AND turn = r.turn AND role = 'assistant' ORDER BY version DESC LIMIT 1) AS reply"
        " FROM nodes n LEFT JOIN runs r ON r.id = n.run_id,"
        " LATERAL (SELECT " SQL_MUST_STOP " AS must_stop) judged WHERE n.id = ANY (array("
        "  SELECT id FROM nodes n WHERE graph_id = $1 AND " SQL_MUST_STOP
        "  UNION ALL SELECT id FROM nodes n WHERE graph_id = $1 AND " SQL_TURN_IS_OVER "))"
        " ORDER BY CASE WHEN must_stop THEN -n.number END, r.finished_at, n.number",
        DB_ARGS(graph->id.text), error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (!(row_bool(rows, row, "must_stop") ? stop_unwanted : take_turn)(graph, rows, row,
                                                                            error))
            return false;
    return rows != NULL;
}

/* A graph that is full or paused is woken by whatever changes that. */
static void note_next_step(const Graph *graph)
{
    db_defer(graph->db,
             "UPDATE graphs g SET due_at = CASE WHEN " SQL_HAS_ROOM " THEN (SELECT min(next_at)"
             " FROM nodes n WHERE graph_id = $1 AND status = 'ready' AND NOT is_suspended(n)) END"
             " WHERE id = $1",
             DB_ARGS(graph->id.text), NULL);
}

static bool move_on(const Graph *graph, bool *has_more, GError **error)
{
    if (!take_news(graph, error))
        return false;

    *has_more = true;
    for (int n_starts = 0; *has_more && n_starts < MAX_STARTS; n_starts++)
        if (!start_next(graph, has_more, error))
            return false;
    note_next_step(graph);
    return true;
}

bool graph_step(const Graph *graph, GError **error)
{
    Graph stepping = *graph;
    stepping.is_stepping = true;
    bool has_more = false;
    if (!move_on(&stepping, &has_more, error))
        return false;
    if (has_more)
        graph_wake(graph);

    const Face *face = face_of(graph);
    return !face->stepped || face->stepped(graph, error);
}

/* It need not wait for the disk: a step that is lost is taken again, and whoever acts on it first
 * commits a claim, which waits for all that came before. */
static bool lock_and_step(Db *db, void *id, GError **error)
{
    db_defer(db, "SELECT set_config('synchronous_commit', 'off', true)", DB_NO_ARGS, NULL);
    Graph graph;
    return graph_lock(db, id, &graph, error) && graph_step(&graph, error);
}

void step_work(Job *job)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    db_set_lane(db, job->lane.text);
    if (!db_transact(db, lock_and_step, job->id.text, &error) &&
        !error_is(error, APP_ERROR_NOT_FOUND))
        g_warning("cannot move graph %s on: %s", job->id.text, error->message);
}

bool graph_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT id, owner_id FROM graphs WHERE id = ANY (array("
                 " SELECT id FROM graphs WHERE due_at <= now()"
                 " UNION ALL SELECT graph_id FROM nodes n WHERE " SQL_TURN_IS_OVER
                 " UNION ALL SELECT graph_id FROM nodes n WHERE " SQL_MUST_STOP "))",
                 DB_NO_ARGS, error);
    graph_announce(rows);
    return rows != NULL;
}

static bool delete_chat(Db *db, void *chat, GError **error)
{
    return chat_delete(db, json_get_text(chat, "owner_id"), json_get_text(chat, "id"), error);
}

bool graph_sweep_chats(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT id, owner_id FROM chats WHERE face IS NOT NULL AND graph_id IS NULL LIMIT 200",
        DB_NO_ARGS, error);
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *chat = row_json(rows, row);
        g_autoptr(GError) cause = NULL;
        if (!db_transact(db, delete_chat, chat, &cause) && !error_is(cause, APP_ERROR_NOT_FOUND))
            g_warning("cannot delete chat %s: %s", row_text(rows, row, "id"), cause->message);
    }
    return rows != NULL;
}
