#include "services/missions/graph/step.h"

#include "services/missions/graph/face.h"
#include "services/missions/graph/news.h"
#include "services/missions/graph/start.h"

/* Bounds how long one step holds the lock. The rest is left for the next. */
enum { MAX_STARTS = 200 };

typedef struct {
    const char *graph_id;
    Graph graph;     /* zeroed until it has been locked */
    bool is_careful; /* it failed before, and now looks for the node to blame */
    Id node;         /* that it is dealing with, or "" */
    bool skips_stepped;
} Step;

/* A deferred statement fails with the next query, which might be another node's. */
static bool leave_node(Step *step, GError **error)
{
    if (step->is_careful && !db_exec(step->graph.db, "SELECT", DB_NO_ARGS, error))
        return false;
    step->node = (Id){ 0 };
    return true;
}

static bool take_news(Step *step, GError **error)
{
    g_autoptr(PGresult) news = news_read(&step->graph, error);
    for (int row = 0; row < PQntuples(news); row++) {
        step->node = id_from(row_text(news, row, "id"));
        if (!news_take(&step->graph, news, row, error) || !leave_node(step, error))
            return false;
    }
    return news != NULL;
}

static bool start_next(Step *step, bool *has_more, GError **error)
{
    g_autoptr(Node) node = NULL;
    if (!start_pick(&step->graph, &node, error))
        return false;
    *has_more = node != NULL;
    if (!node)
        return true;
    step->node = id_from(node->id);
    return start_node(&step->graph, node, has_more, error) && leave_node(step, error);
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

static bool take_step(Step *step, GError **error)
{
    Graph *graph = &step->graph;
    graph->is_stepping = true;
    if (!take_news(step, error))
        return false;

    bool has_more = true;
    for (int n_starts = 0; has_more && n_starts < MAX_STARTS; n_starts++)
        if (!start_next(step, &has_more, error))
            return false;
    note_next_step(graph);
    graph->is_stepping = false;
    if (has_more)
        graph_wake(graph);

    const Face *face = face_of(graph);
    return !face->stepped || step->skips_stepped || face->stepped(graph, error);
}

bool graph_step(const Graph *graph, GError **error)
{
    return take_step(&(Step){ .graph = *graph }, error);
}

/* It need not wait for the disk. A step that is lost is taken again, and whoever acts on one (by a
 * run, a command or a delivery) first commits a claim, which waits for all that came before. */
static bool lock_and_step(Db *db, void *data, GError **error)
{
    Step *step = data;
    step->node = (Id){ 0 };
    db_defer(db, "SELECT set_config('synchronous_commit', 'off', true)", DB_NO_ARGS, NULL);
    return graph_lock(db, step->graph_id, &step->graph, error) && take_step(step, error);
}

/* When a step fails */

typedef struct {
    const char *graph_id;
    const char *id;
    const GError *fault;
    bool is_abandoned;
} Culprit;

static bool end_culprit(Db *db, void *data, GError **error)
{
    const Culprit *culprit = data;
    Graph graph;
    if (!graph_lock(db, culprit->graph_id, &graph, error))
        return false;

    const char *cause = error_detail(culprit->fault);
    g_warning("giving up on node %s: %s", culprit->id, culprit->fault->message);
    return culprit->is_abandoned ? node_abandon(&graph, culprit->id, cause, error)
                                 : node_fail(&graph, culprit->id, "refused", cause, error);
}

/* Passes on a fault that is the database's, for which nothing should be given up. */
static bool is_outage(const GError *fault, GError **error)
{
    if (error_is(fault, APP_ERROR_UNAVAILABLE))
        g_propagate_error(error, g_error_copy(fault));
    return error_is(fault, APP_ERROR_UNAVAILABLE);
}

bool step_give_up(Db *db, const char *graph_id, const char *node_id, const GError *fault,
                  GError **error)
{
    if (is_outage(fault, error))
        return false;

    Culprit culprit = { graph_id, node_id, fault, .is_abandoned = false };
    g_autoptr(GError) next_fault = NULL;
    if (db_transact(db, end_culprit, &culprit, &next_fault))
        return true;
    culprit.is_abandoned = true;
    return !is_outage(next_fault, error) && db_transact(db, end_culprit, &culprit, error);
}

/* Otherwise one node's trouble, or the face's, would hold up all the nodes for ever. */
static bool step_carefully(Db *db, Step *step, GError **error)
{
    g_autoptr(GError) fault = NULL;
    step->is_careful = true;
    if (db_transact(db, lock_and_step, step, &fault))
        return true;
    if (step->node.text[0])
        return step_give_up(db, step->graph_id, step->node.text, fault, error);
    if (is_outage(fault, error))
        return false;

    g_warning("cannot finish a step of graph %s: %s", step->graph_id, fault->message);
    step->skips_stepped = true;
    return db_transact(db, lock_and_step, step, error);
}

void step_work(Job *job)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    Step step = { .graph_id = job->id.text };
    db_set_lane(db, job->lane.text);
    if (db_transact(db, lock_and_step, &step, &error))
        return;
    if (!step.graph.db && error_is(error, APP_ERROR_NOT_FOUND))
        return;

    g_clear_error(&error);
    if (!step_carefully(db, &step, &error))
        g_warning("cannot move graph %s on: %s", job->id.text, error->message);
}
