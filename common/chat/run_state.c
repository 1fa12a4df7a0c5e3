#include "common/chat/run_state.h"

#include "common/event.h"
#include "common/log.h"
#include "common/metrics.h"
#include "common/mission/mission.h"
#include "common/outbox.h"
#include "common/redis/bus.h"
#include "common/schedule/alarm.h"
#include "common/work/graph.h"

const char *const run_origin_names[] = {
    [ORIGIN_PERSON] = "person",       [ORIGIN_SCHEDULE] = "schedule",
    [ORIGIN_HEARTBEAT] = "heartbeat", [ORIGIN_MISSION] = "mission",
    [ORIGIN_CHECK] = "check",         [ORIGIN_WORKER] = "worker",
    [ORIGIN_TASK] = "task",           [ORIGIN_SWARM] = "swarm",
    [ORIGIN_ROOM] = "room",           [ORIGIN_WORKFLOW] = "workflow",
    [ORIGIN_RESULTS] = "results",
};

RunOrigin run_origin_named(const char *name)
{
    RunOrigin origin = ORIGIN_PERSON;
    while (origin < ORIGIN_WORKFLOW && !g_str_equal(name, run_origin_names[origin]))
        origin++;
    return origin;
}

bool run_lock(Db *db, const char *person_id, const char *id, RunState *state, GError **error)
{
    db_defer(db,
             "SELECT FROM chats WHERE id = (SELECT chat_id FROM runs WHERE id = $1)"
             " FOR NO KEY UPDATE",
             DB_ARGS(id), NULL);
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "SELECT r.chat_id, r.owner_id, r.status, coalesce(r.lease::text, '') AS lease, r.turn,"
        " r.draft, r.max_output_tokens, r.compacts, r.autonomous, r.steps, r.worked_ms,"
        " r.origin, r.standalone, r.conversation_id, r.reply_to, r.started_at IS NOT NULL AS has_begun,"
        " r.started_call, r.waiting_for = 'answer' AS wants_answer, r.crashes,"
        " r.waiting_for = 'workers' AS wants_workers,"
        " r.deadline IS NOT NULL AS due, r.deadline < now() AS overdue, c.version, c.shared,"
        " EXISTS (SELECT FROM runs WHERE chat_id = r.chat_id AND finished_at IS NULL AND id <> r.id)"
        "  AS others_open, EXISTS (SELECT FROM runs WHERE chat_id = r.chat_id"
        "  AND finished_at IS NULL AND id <> r.id AND NOT compacts AND origin = 'person') AS person_waits,"
        " " SQL_SUBSCRIBES " AS subscribes"
        " FROM runs r JOIN chats c ON c.id = r.chat_id"
        " WHERE r.id = $2 AND coalesce($1, r.owner_id) IN (r.owner_id, c.owner_id)",
        DB_ARGS(person_id, id), "run", error);
    if (!rows)
        return false;

    *state = (RunState){
        .id = id_from(id),
        .chat.id = id_from(row_text(rows, 0, "chat_id")),
        .chat.person = id_from(row_text(rows, 0, "owner_id")),
        .chat.shared = row_bool(rows, 0, "shared"),
        .chat.version = row_int(rows, 0, "version"),
        .lease = id_from(row_text(rows, 0, "lease")),
        .turn = row_int(rows, 0, "turn"),
        .draft = row_int(rows, 0, "draft"),
        .max_output_tokens = row_int(rows, 0, "max_output_tokens"),
        .compacts = row_bool(rows, 0, "compacts"),
        .autonomous = row_bool(rows, 0, "autonomous"),
        .conversation = id_from(row_text(rows, 0, "conversation_id") ?: ""),
        .origin = run_origin_named(row_text(rows, 0, "origin")),
        .standalone = row_bool(rows, 0, "standalone"),
        .has_begun = row_bool(rows, 0, "has_begun"),
        .progress.steps = row_int(rows, 0, "steps"),
        .progress.worked_ms = row_int(rows, 0, "worked_ms"),
        .wants_answer = row_bool(rows, 0, "wants_answer"),
        .wants_workers = row_bool(rows, 0, "wants_workers"),
        .crashes = (int)row_int(rows, 0, "crashes"),
        .due = row_bool(rows, 0, "due"),
        .overdue = row_bool(rows, 0, "overdue"),
        .person_waits = row_bool(rows, 0, "person_waits"),
        .subscribes = row_bool(rows, 0, "subscribes"),
        .others_open = row_bool(rows, 0, "others_open"),
    };
    g_strlcpy(state->reply_to, row_text(rows, 0, "reply_to") ?: "", sizeof state->reply_to);
    g_strlcpy(state->status, row_text(rows, 0, "status"), sizeof state->status);
    g_strlcpy(state->progress.started_call, row_text(rows, 0, "started_call") ?: "",
              sizeof state->progress.started_call);
    return true;
}

/* Tells whatever waits for the run in order to start the next. */
static void announce_end(const PGresult *rows, int row)
{
    RunOrigin origin = run_origin_named(row_text(rows, row, "origin"));
    if (origin == ORIGIN_HEARTBEAT)
        bus_publish(NEWS_ALARM, "", "", NULL);
    else if (origin == ORIGIN_MISSION || origin == ORIGIN_CHECK)
        queue_announce(&mission_queue, row_text(rows, row, "origin_id"),
                       row_text(rows, row, "user_id"));
    else if (origin >= ORIGIN_WORKER)
        queue_announce(&graph_queue, row_text(rows, row, "origin_id"),
                       row_text(rows, row, "user_id"));
}

/* The workers that it sent may have to stop, or those that it waits for have ended already. */
static bool concerns_workers(const PGresult *rows, int row)
{
    return g_strcmp0(row_text(rows, row, "waiting_for"), "workers") == 0 ||
           (g_str_equal(row_text(rows, row, "status"), "cancelled") &&
            row_int(rows, row, "steps") > 0);
}

static void note_change(const PGresult *rows, int row)
{
    const char *status = row_text(rows, row, "status");
    bool is_new = row_int(rows, row, "_version") == row_int(rows, row, "turn");
    if (row_bool(rows, row, "_has_just_ended"))
        metrics_count(g_str_equal(status, "completed") ? COUNT_RUNS_COMPLETED
                      : g_str_equal(status, "failed")  ? COUNT_RUNS_FAILED
                                                       : COUNT_RUNS_CANCELLED,
                      1);
    else if (!g_str_equal(status, "queued") && !g_str_equal(status, "waiting") && !is_new)
        return;
    log_event(G_LOG_LEVEL_INFO, "run",
              json_pack("{s:s, s:s, s:s, s:s}", "run_id", row_text(rows, row, "id"), "status",
                        status, "origin", row_text(rows, row, "origin"), "chat_id",
                        row_text(rows, row, "chat_id")));
}

void run_announce(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *id = row_text(rows, row, "id");
        const char *status = row_text(rows, row, "status");

        chat_publish(NEWS_RUN, rows, row);
        note_change(rows, row);
        if (row_text(rows, row, "_connector_id") && !g_str_equal(status, "queued"))
            bus_publish(NEWS_OUTBOX, row_text(rows, row, "_connector_id"),
                        row_text(rows, row, "_conversation_id"), NULL);
        if (row_text(rows, row, "finished_at"))
            announce_end(rows, row);
        if (concerns_workers(rows, row))
            queue_announce(&graph_queue, row_text(rows, row, "chat_id"),
                           row_text(rows, row, "user_id"));
        if (g_str_equal(status, "queued") && row_bool(rows, row, "_due"))
            queue_announce(&run_queue, id, row_text(rows, row, "user_id"));
        else if (g_str_equal(status, "cancelled") && row_bool(rows, row, "_leased"))
            queue_revoke(id);
    }
}

void run_offer(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_announce(&run_queue, row_text(rows, row, "id"), row_text(rows, row, "user_id"));
}

void run_advance(Db *db, const Chat *chat)
{
    db_defer(db,
             "UPDATE runs SET deadline = in_ms($2) WHERE id = (SELECT id FROM runs"
             " WHERE chat_id = $1 AND finished_at IS NULL ORDER BY turn LIMIT 1)"
             " AND status = 'queued' AND deadline IS NULL RETURNING id, owner_id AS user_id",
             DB_ARGS(chat->id.text, PICKUP_MS), run_offer);
}

/* The lease stays on the row, so that its worker can still add what it had streamed and spent. */
static void mark_cancelled(Db *db, const Chat *chat, const char *id, const char *why)
{
    chat_abandon_runs(db, chat, id);
    db_defer(db,
             "UPDATE runs r SET status = 'cancelled', finished_at = now(), deadline = NULL,"
             " notice = $5, waiting_for = NULL, version = $4 + open.number"
             " FROM (SELECT id, row_number() OVER (ORDER BY turn) AS number FROM runs"
             "  WHERE chat_id = $1 AND finished_at IS NULL AND owner_id = $2"
             "  AND id = coalesce($3, id)) open WHERE r.id = open.id" RETURNING_RUN,
             DB_ARGS(chat->id.text, chat->person.text, id, DB_INT(chat->version), why),
             run_announce);
    event_runs_ended(db, chat->id.text, chat->version);
}

void run_cancel_own(Db *db, Chat *chat, int64_t count)
{
    mark_cancelled(db, chat, NULL, NULL);
    chat->version += count;
}

bool run_stop(Db *db, RunState *state, const char *why, GError **error)
{
    if (!run_withdraw(db, state, error))
        return false;
    if (state->origin == ORIGIN_HEARTBEAT && state->progress.steps == 0)
        run_close_beat(db, state, NULL);
    if ((why || state->has_begun) && origin_converses(state->origin))
        run_deliver_notice(db, state, why ? "Stopped. " : "Stopped.", why);
    mark_cancelled(db, &state->chat, state->id.text, why);
    state->chat.version++;
    if (state->others_open)
        run_advance(db, &state->chat);
    chat_save(db, &state->chat);
    return true;
}

bool run_cancel(Db *db, const char *person_id, const char *id, GError **error)
{
    RunState state;
    return run_lock(db, person_id, id, &state, error) &&
           (run_has_ended(&state) || run_stop(db, &state, NULL, error));
}

bool run_sweep(Db *db, const char *sql, DbBody step, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, sql, DB_NO_ARGS, error);

    /* One run that cannot be dealt with must not stand in front of the rest. */
    for (int row = 0; row < PQntuples(rows); row++) {
        Id id = id_from(row_text(rows, row, "id"));
        g_autoptr(GError) cause = NULL;
        if (!db_transact(db, step, id.text, &cause))
            g_warning("cannot sweep run %s: %s", id.text, cause->message);
    }
    return rows != NULL;
}
