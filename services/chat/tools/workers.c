/* workers.c - Lets an agent send workers, look in on them, wait for them and call them off. */
#include "common/work/graph.h"
#include "common/workers/outcome.h"
#include "common/workers/spawn.h"
#include "services/chat/tools/tables.h"

enum { MAX_WAIT_SECONDS = 7 * 24 * 60 * 60, MAX_LISTED = 250 };

/* Those that a run may know of: its person's, in its chat, and not from before that was shared. */
#define OWN_WORKERS                                                                                \
    " WHERE w.graph_id = $1 AND n.graph_id = $1 AND n.owner_id = $2 AND n.shared >= $3"
#define OWN_VALUES(call) (call)->run->chat.text, (call)->run->owner.text, DB_BOOL((call)->shared)

static bool spawn(const ToolCall *call, ToolResult *result, GError **error)
{
    const Run *run = call->run;
    Origin origin;
    if (!origin_find(call->db, run->owner.text, run->id.text, "a worker", &origin, error))
        return false;
    json_auto_t *ids = workers_spawn(call->db, run->chat.text, &origin, call->arguments, error);
    g_autoptr(PGresult) first =
        ids ? db_query_one(call->db, "SELECT number FROM nodes WHERE id = $1",
                           DB_ARGS(json_string_value(json_array_get(ids, 0))), "worker", error)
            : NULL;
    if (!first)
        return false;

    size_t number = (size_t)row_int(first, 0, "number");
    if (json_array_size(ids) == 1)
        g_string_printf(result->text, "Sent worker %zu.", number);
    else
        g_string_printf(result->text, "Sent workers %zu to %zu.", number,
                        number + json_array_size(ids) - 1);
    g_string_append(result->text, " wait_for_workers gives the results.");
    if (origin.parent.text[0])
        g_string_append(result->text, " Any still at work when you finish are cancelled.");
    else if (!origin.mission.text[0])
        g_string_append(result->text, " Or end your turn: you are woken when all have ended.");
    return true;
}

static bool append_agents(const ToolCall *call, GString *text, GError **error)
{
    g_autoptr(PGresult) chat = db_query_one(call->db, "SELECT agent_id FROM chats WHERE id = $1",
                                            DB_ARGS(call->run->chat.text), "chat", error);
    /* What a private agent is called is not for the others in a shared chat. */
    g_autoptr(PGresult) rows =
        chat ? db_query(call->db,
                        "SELECT name, description, (SELECT coding_agent FROM agent_models m"
                        "  JOIN providers p ON p.id = m.provider_id WHERE m.agent_id = a.id"
                        "  ORDER BY m.position LIMIT 1) FROM agents a WHERE reports_to = $3"
                        " AND (team_access <> 'none' OR NOT $2) AND " SQL_MAY_SEND " ORDER BY name",
                        DB_ARGS(call->run->owner.text, DB_BOOL(call->shared),
                                row_text(chat, 0, "agent_id")),
                        error)
             : NULL;
    g_string_append(text, PQntuples(rows) > 0
                              ? "You may send yourself, and those who report to you:"
                              : "You may send yourself.");
    for (int row = 0; row < PQntuples(rows); row++)
        g_string_append_printf(
            text, "\n- “%s” %s%s", row_text(rows, row, "name"),
            row_text(rows, row, "coding_agent") ? "(a coding agent, for work on the files) " : "",
            row_text(rows, row, "description"));
    return rows != NULL;
}

static bool list(const ToolCall *call, ToolResult *result, GError **error)
{
    if (!append_agents(call, result->text, error))
        return false;
    g_autoptr(PGresult) rows =
        db_query(call->db,
                 "SELECT number, title, " SQL_WORKER_STATUS " AS status" FROM_WORKERS OWN_WORKERS
                 " ORDER BY number DESC LIMIT $4",
                 DB_ARGS(OWN_VALUES(call), DB_INT(MAX_LISTED)), error);
    g_string_append(result->text, PQntuples(rows) > 0 ? "\n" : "\n\nYou have sent no workers.");
    for (int row = PQntuples(rows) - 1; row >= 0; row--)
        g_string_append_printf(result->text, "\nWorker %s, “%s”: %s.",
                               row_text(rows, row, "number"), row_text(rows, row, "title"),
                               row_text(rows, row, "status"));
    return rows != NULL;
}

/* A row with the ids and the count of those that the call names, or else of all not collected. */
static PGresult *choose(const ToolCall *call, GError **error)
{
    const json_t *numbers = json_object_get(call->arguments, "numbers");
    if (json_array_size(numbers) == 0)
        return db_query(
            call->db,
            "SELECT coalesce(array_agg(id), '{}') AS ids, count(*)" FROM_WORKERS OWN_WORKERS
            " AND NOT collected",
            DB_ARGS(OWN_VALUES(call)), error);

    g_autofree char *named = json_format(numbers);
    g_autoptr(PGresult) rows = db_query(
        call->db,
        "SELECT array_agg(id) AS ids, count(*), min(named) FILTER (WHERE id IS NULL) AS stranger"
        " FROM (SELECT DISTINCT json_array_elements_text($4)::numeric::bigint AS named) asked"
        " LEFT JOIN LATERAL (SELECT id" FROM_WORKERS OWN_WORKERS " AND number = named) own ON true",
        DB_ARGS(OWN_VALUES(call), named), error);
    if (rows && row_text(rows, 0, "stranger"))
        return fail_null(error, APP_ERROR_NOT_FOUND, "You have no worker %s. See list_workers.",
                         row_text(rows, 0, "stranger"));
    return g_steal_pointer(&rows);
}

/* Waiting */

static PGresult *read_wait(const ToolCall *call, GError **error)
{
    return db_query(call->db,
                    "SELECT worker_ids, cardinality(worker_ids) AS count, wanted, is_met(w),"
                    " ceil(1000 * date_part('epoch', ends_at - now()))::bigint AS ms_left"
                    " FROM worker_waits w WHERE run_id = $1 AND call_id = $2",
                    DB_ARGS(call->run->id.text, call->id), error);
}

/* Which workers are meant, and until when, is settled the first time that the call is made. */
static PGresult *begin_wait(const ToolCall *call, GError **error)
{
    g_autoptr(PGresult) chosen = choose(call, error);
    if (!chosen)
        return NULL;
    int64_t count = row_int(chosen, 0, "count");
    int64_t wanted = MIN(tool_int(call, "count") ?: count, count);
    return db_exec(call->db,
                   "INSERT INTO worker_waits VALUES ($1, $2, $3, $4, now() + $5::interval)"
                   " ON CONFLICT (run_id) DO UPDATE SET (call_id, worker_ids, wanted, ends_at)"
                   " = ($2, $3, $4, excluded.ends_at)",
                   DB_ARGS(call->run->id.text, call->id, row_text(chosen, 0, "ids"), DB_INT(wanted),
                           DB_INT(tool_int(call, "timeout_seconds"))),
                   error)
               ? read_wait(call, error)
               : NULL;
}

static void park(const PGresult *wait, ToolResult *result)
{
    int count = (int)row_int(wait, 0, "count");
    int wanted = (int)row_int(wait, 0, "wanted");
    if (wanted < count)
        g_string_printf(result->text, "Waiting for %d of %d workers.", wanted, count);
    else
        g_string_printf(result->text, "Waiting for %d worker%s.", count, count == 1 ? "" : "s");
    /* The text of a call that parks is never stored, so it can hold the notice. */
    result->wait = (RunWait){ WAIT_WORKERS, row_int(wait, 0, "ms_left"), result->text->str };
}

static bool wait_for(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) begun = read_wait(call, error);
    g_autoptr(PGresult) wait =
        begun && PQntuples(begun) == 0 ? begin_wait(call, error) : g_steal_pointer(&begun);
    if (!wait)
        return false;
    bool is_met = row_bool(wait, 0, "is_met");
    if (!is_met && row_int(wait, 0, "ms_left") > 0) {
        park(wait, result);
        return true;
    }

    if (row_int(wait, 0, "count") == 0)
        g_string_assign(result->text, "You have had every worker's result already.");
    else if (is_met)
        g_string_assign(result->text, "The wait is over.");
    else
        g_string_assign(result->text, "The time is up. Those that have not ended go on.");
    return workers_collect(call->db, row_text(wait, 0, "worker_ids"), call->max_bytes, result->text,
                           error);
}

/* Cancelling */

typedef struct {
    const char *graph_id;
    const char *ids;
    int count;
} Recall;

/* Only the missions service ends nodes, so this leaves word for it. */
static bool call_off(Db *db, void *data, GError **error)
{
    Recall *recall = data;
    Graph graph;
    if (!graph_lock(db, recall->graph_id, &graph, error))
        return false;
    graph_wake(&graph);
    g_autoptr(PGresult) rows = db_query(
        db,
        "UPDATE workers w SET called_off = true, collected = true, owed = false FROM nodes n"
        " WHERE w.id = ANY ($1) AND n.id = w.id AND finished_at IS NULL RETURNING w.id",
        DB_ARGS(recall->ids), error);
    recall->count = PQntuples(rows);
    return rows != NULL;
}

static bool cancel(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) chosen = choose(call, error);
    if (!chosen)
        return false;
    Recall recall = { .graph_id = call->run->chat.text, .ids = row_text(chosen, 0, "ids") };
    if (row_int(chosen, 0, "count") > 0 && !db_transact(call->db, call_off, &recall, error))
        return false;
    g_string_printf(result->text, "Cancelled: %d. Any others had ended already.", recall.count);
    return true;
}

#define NUMBERS_FIELD                                                                              \
    "numbers", FIELD_INTEGER, .optional = true, .list = true, .min = 1, .max = G_MAXINT,           \
                              .max_items = MAX_OPEN_WORKERS

const Tool worker_tools[] = {
    {
        .name = "spawn_workers",
        .description =
            "Delegate work to one worker (a sub-agent), or to a fleet working in parallel."
            " It returns at once. Each has a new chat, and your folder.",
        .input = SHAPE(SPAWN_FIELDS),
        .effect = TOOL_NOTES,
        .run = spawn,
    },
    {
        .name = "wait_for_workers",
        .description =
            "Wait, at no cost, for all, the first or some of the workers that you delegated to."
            " It gives their results, and cancels none.",
        .input = SHAPE(
            { NUMBERS_FIELD, .about = "Which. By default, all whose results you have not had." },
            { "count", FIELD_INTEGER, .optional = true, .min = 1, .max = MAX_OPEN_WORKERS,
              .about = "How many must have ended: 1 for the first. By default, all." },
            { "timeout_seconds", FIELD_INTEGER, .fallback = "3600", .min = 1,
              .max = MAX_WAIT_SECONDS }),
        .effect = TOOL_READS,
        .polls = true,
        .boundary = BOUNDARY_DURABLE_WAIT,
        .run = wait_for,
    },
    {
        .name = "list_workers",
        .description = "List the agents that you may delegate to, and your workers' status.",
        .input = &empty_shape,
        .effect = TOOL_READS,
        .polls = true,
        .run = list,
    },
    {
        .name = "cancel_workers",
        .description = "Stop workers that you delegated to, and any that they have sent.",
        .input = SHAPE({ NUMBERS_FIELD, .about = "Which. By default, all." }),
        .effect = TOOL_NOTES,
        .run = cancel,
    },
    { 0 },
};
