#include "services/missions/graph/command.h"

#include "common/hint.h"
#include "common/settings.h"
#include "services/missions/check.h"
#include "services/missions/graph/face.h"
#include "services/missions/graph/step.h"

/* Of one during which the sandbox or this service dies, or this hits a bug of its own. */
enum { MAX_TRIES = 4 };

#define SQL_IS_DUE "status IN ('running', 'checking') AND (status = 'checking' OR run_id IS NULL)"

/* The emergency stop takes every lease away, and none is given until it is lifted. */
#define SQL_MAY_RUN SQL_IS_DUE " AND NOT EXISTS (TABLE emergency_stop)"

const Queue command_queue = {
    .name = "commands",
    .renew_sql =
        "WITH held AS (SELECT id, lease FROM nodes WHERE " SQL_MAY_RUN " AND lease = ANY ($1)),"
        " renewed AS (UPDATE nodes SET deadline = in_ms($2) WHERE id IN (SELECT id FROM nodes"
        "  WHERE " SQL_IS_DUE " AND lease = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED))"
        " SELECT unnest($1::uuid[]) AS lease EXCEPT SELECT lease FROM held",
};

static void announce(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_announce(&command_queue, row_text(rows, row, "id"), row_text(rows, row, "owner_id"));
}

void command_queue_up(const Graph *graph, const char *id, const char *input, const char *result)
{
    db_defer(
        graph->db,
        "UPDATE nodes SET status = 'checking', input = $2, result = $3, lease = NULL, crashes = 0,"
        " deadline = in_ms($4) WHERE id = $1 AND status = 'running' RETURNING id, owner_id",
        DB_ARGS(id, input, result, DB_INT(settings.lease_ms / 2)), announce);
}

void command_queue_errand(const Graph *graph, const char *id)
{
    db_defer(graph->db,
             "UPDATE nodes SET lease = NULL, crashes = 0, deadline = in_ms($2) WHERE id = $1"
             " RETURNING id, owner_id",
             DB_ARGS(id, DB_INT(settings.lease_ms / 2)), announce);
}

void command_put_off(const Graph *graph, const char *id)
{
    db_defer(graph->db, "UPDATE nodes SET crashes = 0, deadline = in_ms($2) WHERE id = $1",
             DB_ARGS(id, DB_INT(settings.lease_ms)), NULL);
}

bool command_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT id, owner_id FROM nodes WHERE " SQL_MAY_RUN " AND deadline < now()",
                 DB_NO_ARGS, error);
    announce(rows);
    return rows != NULL;
}

typedef struct {
    Job *job;
    Node *node;
    Verdict verdict; /* a command's */
    json_t *errand;  /* what an errand found */
    GError *trouble; /* if it could not run */
    bool skips_step;
} Finding;

static void finding_clear(Finding *finding)
{
    g_clear_pointer(&finding->node, node_free);
    verdict_clear(&finding->verdict);
    json_decref(finding->errand);
    g_clear_error(&finding->trouble);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Finding, finding_clear)

static const Face *face_of_node(const Node *node)
{
    return face_of(&(Graph){ .face = run_origin_named(row_text(node->rows, 0, "face")) });
}

static bool is_errand(const Node *node)
{
    return node_is(node, "running") || node->tree_id;
}

static bool judge(const Graph *graph, const Finding *finding, GError **error)
{
    const Node *node = finding->node;
    if (finding->trouble) {
        g_autofree char *cause = g_strconcat(is_errand(node) ? "" : "Its command could not run. ",
                                             error_detail(finding->trouble), NULL);
        return node_fail(graph, node->id, "refused", cause, error);
    }
    if (finding->errand)
        return face_of(graph)->take_errand(graph, node, finding->errand, error);
    if (finding->verdict.objection)
        return node_fail_attempt(graph, node->id, "command", finding->verdict.objection, error);
    return node_complete(graph, node->id, finding->verdict.output ?: node->result, error);
}

static bool take_finding(Db *db, void *data, GError **error)
{
    const Finding *finding = data;
    Graph graph;
    if (!graph_lock(db, row_text(finding->node->rows, 0, "graph_id"), &graph, error))
        return false;
    g_autoptr(PGresult) held =
        db_query(db,
                 "UPDATE nodes SET lease = NULL WHERE id = $1 AND " SQL_IS_DUE
                 " AND lease = $2 RETURNING id",
                 DB_ARGS(finding->job->id.text, finding->job->lease.text), error);
    if (PQntuples(held) == 0)
        return held != NULL;
    return judge(&graph, finding, error) && (finding->skips_step || graph_step(&graph, error));
}

/* A step that fails may be another node's fault, which must not have this command run again. */
static bool record(Db *db, Finding *finding, GError **error)
{
    if (db_transact(db, take_finding, finding, NULL))
        return true;

    g_autoptr(GError) fault = NULL;
    finding->skips_step = true;
    return db_transact(db, take_finding, finding, &fault) ||
           step_give_up(db, row_text(finding->node->rows, 0, "graph_id"), finding->node->id, fault,
                        error);
}

static bool run(Db *db, Finding *finding, GError **error)
{
    const Node *node = finding->node;
    if (!row_bool(node->rows, 0, "has_owner"))
        return fail(error, APP_ERROR_FORBIDDEN, NO_OWNER);
    if (!row_bool(node->rows, 0, "may_write"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "It needs a project that its person may take part in.");
    if (row_int(node->rows, 0, "crashes") > MAX_TRIES)
        return fail(error, APP_ERROR_CONFLICT, "The server stopped each time that it tried.");

    if (is_errand(node)) {
        job_hold(finding->job);
        finding->errand = face_of_node(node)->run_errand(db, finding->job, node, error);
        return finding->errand != NULL;
    }
    const Check check = {
        .command = node->command,
        .folder_id = row_text(node->rows, 0, "folder"),
        .person_id = node->origin.person.text,
        .chat_id = node->chat_id,
        .input = row_text(node->rows, 0, "input"),
    };
    return check_run(&check, finding->job, &finding->verdict, error);
}

/* Otherwise a reboot of the sandbox's host would fail every node that came due meanwhile. */
static bool is_blameless(const GError *trouble)
{
    return error_is(trouble, APP_ERROR_CANCELLED) || error_is(trouble, APP_ERROR_TOO_MANY) ||
           error_is(trouble, APP_ERROR_UNAVAILABLE);
}

static void tell_pages(const Node *node)
{
    const char *hint = face_of_node(node)->hint;
    if (hint)
        hint_now(hint, node->origin.person.text, row_text(node->rows, 0, "graph_id"));
}

static bool hold_up(Db *db, const Finding *finding, GError **error)
{
    const Node *node = finding->node;
    const char *why =
        error_is(finding->trouble, APP_ERROR_CANCELLED) ? NULL : error_detail(finding->trouble);
    if (!db_exec(
            db,
            "UPDATE nodes SET crashes = crashes - 1, lease = NULL, held_up = $3 WHERE id = $1 AND lease = $2",
            DB_ARGS(node->id, finding->job->lease.text, why), error))
        return false;
    if (why)
        tell_pages(node);
    return true;
}

/* If it is interrupted, it is run again once its deadline has passed. */
static bool carry_out(Db *db, Job *job, GError **error)
{
    PGresult *rows = db_query_one(
        db,
        "UPDATE nodes n SET lease = $2, deadline = in_ms($3), crashes = crashes + 1, held_up = NULL"
        " WHERE id = $1 AND " SQL_MAY_RUN " AND (lease IS NULL OR deadline < now())"
        " RETURNING *, (SELECT face FROM graphs WHERE id = n.graph_id), " SQL_HAS_OWNER ","
        " (SELECT held_up IS NOT NULL FROM nodes WHERE id = $1) AS was_held_up,"
        " coalesce((SELECT folder_of(c) FROM chats c WHERE id = n.chat_id), project_id, owner_id) AS folder,"
        " project_id IS NULL OR EXISTS (SELECT FROM projects p WHERE id = n.project_id"
        "  AND may(p, n.owner_id, 'participate')) AS may_write",
        DB_ARGS(job->id.text, job->lease.text, DB_INT(settings.lease_ms)), "command", error);
    if (!rows)
        return false;

    g_auto(Finding) finding = { .job = job, .node = node_from_rows(rows) };
    run(db, &finding, &finding.trouble);
    if (is_blameless(finding.trouble))
        return hold_up(db, &finding, error);
    if (row_bool(rows, 0, "was_held_up"))
        tell_pages(finding.node);
    const bool may_pass = error_may_pass(finding.trouble) || check_was_cut_off(finding.trouble);
    if (may_pass && row_int(rows, 0, "crashes") < MAX_TRIES)
        return true;
    return record(db, &finding, error);
}

void command_work(Job *job)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    db_set_lane(db, job->lane.text);
    if (!carry_out(db, job, &error) && !error_is(error, APP_ERROR_NOT_FOUND))
        g_warning("cannot run the command of node %s: %s", job->id.text, error->message);
}
