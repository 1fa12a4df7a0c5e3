#include "services/chat/terminals/keeper.h"

#include "common/chat/run_work.h"
#include "common/redis/bus.h"
#include "common/sandbox/sandbox.h"
#include "common/settings.h"
#include "services/chat/terminals/records.h"

#define NEWS_TERMINALS "terminals"

enum {
    PARKED_CHECK_MS = 1000, /* for a terminal that finished just as its run was being parked */
    RETRY_MS = 500,
    GATHER_MS = 20, /* many changes at once make one round */
};

/* Each backend has its own, so that one that is silent holds up no other's terminals. */
typedef struct {
    int backend;
    bool roused;
    GThread *thread;
} Keeper;

static Cancel stopping;
static GPtrArray *keepers; /* under that lock, as is each one's roused */

static const char select_orphans[] =
    "SELECT * FROM (SELECT t.id, t.project_id, CASE"
    " WHEN u.deactivated_at IS NOT NULL OR u.role = 'viewer' OR NOT may(p, u.id, 'participate')"
    "  THEN 'Closed because its person may no longer work in this project.'"
    " WHEN t.chat_id IS NULL THEN NULL"
    " WHEN a.id IS NULL THEN 'Closed because the chat or the agent that opened it was deleted.'"
    " WHEN EXISTS (SELECT FROM emergency_stop WHERE scope = 'all') THEN '" EMERGENCY_STOPPED "'"
    " WHEN t.network AND NOT a.network THEN 'Closed because its agent no longer has the network.'"
    " END AS why FROM terminals t JOIN projects p ON p.id = t.project_id"
    " JOIN users u ON u.id = t.owner_id LEFT JOIN chats c ON c.id = t.chat_id"
    " LEFT JOIN agents a ON a.id = c.agent_id WHERE t.status = 'running'"
    " AND backend_of(t.id) = $1) open"
    " WHERE why IS NOT NULL";

static bool close_orphans(Db *db, int backend, GError **error)
{
    const TerminalUser nobody = { db, .cancel = &stopping };
    g_autoptr(PGresult) rows = db_query(db, select_orphans, DB_ARGS(DB_INT(backend)), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *orphan = row_json(rows, row);
        if (!terminals_close(&nobody, orphan, json_get_text(orphan, "why"), error))
            return false;
    }
    return rows != NULL;
}

/* Returns how many still run, or -1. */
static int64_t call_roll(Db *db, const Folder *place, GError **error)
{
    json_auto_t *question =
        db_query_record(db,
                        "SELECT coalesce(json_agg(id), '[]') AS ids, true AS are_all FROM terminals"
                        " WHERE status = 'running' AND backend_of(id) = $1",
                        DB_ARGS(DB_INT(folder_backend(&place->id))), "terminal", error);
    json_auto_t *roll =
        question ? sandbox_ask_terminals(place, "roll", question, &stopping, error) : NULL;
    const json_t *ids = json_object_get(question, "ids");
    if (!roll || !terminals_store(db, ids, json_object_get(roll, "states"), error))
        return -1;
    /* One that has only just ended may have been told of as running. */
    return MAX(json_get_int(roll, "n_running"), (int64_t)json_array_size(ids));
}

/* Returns how many waits are still on their way into being parked or out of it, or -1. */
static int64_t wake_runs(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "WITH over AS (DELETE FROM terminal_waits w USING runs r"
        "  WHERE r.id = w.run_id AND r.finished_at IS NOT NULL),"
        " due AS (UPDATE runs SET deadline = now() WHERE id IN (SELECT r.id FROM terminal_waits w"
        "  JOIN runs r ON r.id = w.run_id WHERE r.waiting_for = 'terminals' AND is_met(w)"
        "  FOR NO KEY UPDATE OF r SKIP LOCKED) RETURNING id)"
        " SELECT count(*) AS waits, EXISTS (SELECT FROM due) AS any_due FROM terminal_waits w"
        " JOIN runs r ON r.id = w.run_id WHERE r.waiting_for IS DISTINCT FROM 'terminals' OR is_met(w)",
        DB_NO_ARGS, error);
    if (!rows || (row_bool(rows, 0, "any_due") && !run_wake_due(db, error)))
        return -1;
    return row_int(rows, 0, "waits");
}

/* Returns how soon the next round is due even if nothing changes, 0 if none is, or -1. */
static int go_round(Db *db, const Folder *place, GError **error)
{
    int64_t n_running =
        close_orphans(db, folder_backend(&place->id), error) ? call_roll(db, place, error) : -1;
    int64_t n_waits = n_running < 0 ? -1 : wake_runs(db, error);
    if (n_waits != 0)
        return n_waits < 0 ? -1 : PARKED_CHECK_MS;
    return n_running > 0 ? settings.lease_ms : 0;
}

static bool await_change(const Folder *place, int64_t *seen, int wait_ms)
{
    json_auto_t *question = json_pack("{s:I, s:i}", "seen", (json_int_t)*seen, "wait_ms", wait_ms);
    json_auto_t *answer = sandbox_ask_terminals(place, "change", question, &stopping, NULL);
    *seen = json_get_int(answer, "seen");
    return answer != NULL;
}

/* So that an installation without terminals never asks the sandbox. True if in doubt. */
static bool has_any(Db *db, int backend)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT FROM terminals WHERE status = 'running' AND backend_of(id) = $1"
                 " UNION ALL SELECT FROM terminal_waits WHERE $1 = 0 LIMIT 1",
                 DB_ARGS(DB_INT(backend)), NULL);
    return !rows || PQntuples(rows) > 0;
}

static void follow(Db *db, int backend)
{
    const Folder place = { .id = folder_id_on(backend) };
    int64_t seen = 0;
    for (bool has_failed = false;;) {
        g_autoptr(GError) error = NULL;
        int due_ms = go_round(db, &place, &error);
        if (due_ms == 0 || (error && !has_any(db, backend)))
            return;
        if (error && !has_failed && !error_is(error, APP_ERROR_CANCELLED))
            g_message("cannot follow terminals for now: %s", error->message);
        has_failed = error || !await_change(&place, &seen, due_ms);
        if (!cancel_sleep(&stopping, has_failed ? RETRY_MS : GATHER_MS, NULL))
            return;
    }
}

static bool await_rousing(Keeper *keeper)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stopping.lock);
    while (!keeper->roused && !stopping.triggered)
        g_cond_wait(&stopping.changed, &stopping.lock);
    keeper->roused = false;
    return !stopping.triggered;
}

static void rouse(int backend);

/* Takes up the terminals from before this process started. */
static void rouse_for_running(Db *db)
{
    g_autoptr(PGresult) rows = NULL;
    while (
        !(rows = db_query(db,
                          "SELECT backend_of(id) AS backend FROM terminals WHERE status = 'running'"
                          " UNION SELECT 0 FROM terminal_waits",
                          DB_NO_ARGS, NULL)) &&
        cancel_sleep(&stopping, RETRY_MS, NULL))
        continue;
    for (int row = 0; row < PQntuples(rows); row++)
        rouse((int)row_int(rows, row, "backend"));
}

static void *keep(void *data)
{
    Keeper *keeper = data;
    g_autoptr(Db) db = db_new();
    if (keeper->backend == BACKEND_BUILT_IN)
        rouse_for_running(db);
    while (await_rousing(keeper))
        follow(db, keeper->backend);
    return NULL;
}

/* Needs the lock. */
static Keeper *find_keeper(int backend)
{
    for (guint i = 0; i < keepers->len; i++)
        if (((Keeper *)keepers->pdata[i])->backend == backend)
            return keepers->pdata[i];
    Keeper *keeper = g_new0(Keeper, 1);
    keeper->backend = backend;
    keeper->thread = g_thread_new("terminals", keep, keeper);
    g_ptr_array_add(keepers, keeper);
    return keeper;
}

static void rouse(int backend)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stopping.lock);
    if (!stopping.triggered)
        find_keeper(backend)->roused = true;
    g_cond_broadcast(&stopping.changed);
}

static void on_news(const BusNews *news)
{
    const Id subject = id_from(news->subject_id);
    rouse(folder_backend(&subject));
}

void keeper_rouse(const char *terminal_id)
{
    on_news(&(BusNews){ .subject_id = terminal_id }); /* the bus may be down */
    bus_publish(NEWS_TERMINALS, "", terminal_id, NULL);
}

void keeper_start(void)
{
    bus_listen(NEWS_TERMINALS, on_news);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stopping.lock);
    keepers = g_ptr_array_new();
    find_keeper(BACKEND_BUILT_IN);
}

void keeper_stop(void)
{
    cancel_trigger(&stopping);
    for (guint i = 0; i < keepers->len; i++)
        g_thread_join(((Keeper *)keepers->pdata[i])->thread);
}
