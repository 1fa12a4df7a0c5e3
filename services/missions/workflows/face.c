/* face.c - A step that holds others is a waiting node, which its children's ends move on. */
#include "services/missions/workflows/face.h"

#include "common/hint.h"
#include "services/missions/workflows/flow.h"
#include "services/missions/workflows/tell.h"

/* How a step fails when one inside it has, whose error then already names the culprit. */
#define FROM_INSIDE "face"

static bool blame(const Frame *frame, GError **cause, GError **error)
{
    if (!error_may_pass(*cause))
        return node_fail(frame->graph, frame->node->id, "refused", (*cause)->message, error);
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

static bool brief(const Graph *graph, const Node *node, GString *text, GError **error)
{
    g_auto(Frame) frame = { 0 };
    g_autoptr(GString) prompt = g_string_new(NULL);
    if (!frame_load(graph, node, &frame, error) || !frame_fill(&frame, prompt, error))
        return false;
    g_string_prepend(text, prompt->str);
    return true;
}

static bool act(const Graph *graph, const Node *node, GError **error)
{
    g_auto(Frame) frame = { 0 };
    g_autoptr(GError) cause = NULL;
    return frame_load(graph, node, &frame, error) &&
           (flow_begin(&frame, &cause) || blame(&frame, &cause, error));
}

/* Parents go first, so that no child has anything left to report to. The core would cancel them
 * too, but only with its next step, and meanwhile they could start more. */
static bool cancel_rest(const Graph *graph, const Node *whole, GError **error)
{
    g_autoptr(PGresult) open = db_query(
        graph->db,
        "SELECT id FROM nodes WHERE graph_id = $1 AND bound AND finished_at IS NULL ORDER BY number",
        DB_ARGS(graph->id.text), error);
    const char *why = node_is(whole, "failed") ? "Another step failed." : "The run was cancelled.";
    for (int row = 0; row < PQntuples(open); row++)
        if (!node_cancel(graph, row_text(open, row, "id"), why, error))
            return false;
    return open != NULL;
}

static void close_run(const Graph *graph, const Node *whole)
{
    db_defer(graph->db,
             "UPDATE workflow_runs SET status = $2, error = $3, finished_at = now() WHERE id = $1",
             DB_ARGS(graph->id.text, whole->status, whole->error), NULL);
}

static bool end_run(const Graph *graph, const Node *whole, GError **error)
{
    close_run(graph, whole);
    return cancel_rest(graph, whole, error) && tell_outcome(graph, whole, error);
}

static bool fail_around(const Graph *graph, const Node *node, GError **error)
{
    g_autofree char *cause = g_strcmp0(node->failure, FROM_INSIDE) == 0
                                 ? g_strdup(node->error)
                                 : g_strdup_printf("Step “%s”: %s", node->title, node->error);
    return node_fail(graph, node->origin.parent.text, FROM_INSIDE, cause, error);
}

static bool ended(const Graph *graph, const Node *node, GError **error)
{
    if (node->number == 1)
        return end_run(graph, node, error);
    if (node_is(node, "failed"))
        return fail_around(graph, node, error);
    if (node_is(node, "cancelled"))
        return node_cancel(graph, node->origin.parent.text, node->error, error);

    g_autoptr(Node) parent = node_read(graph, node->origin.parent.text, error);
    g_auto(Frame) frame = { 0 };
    g_autoptr(GError) cause = NULL;
    return parent && frame_load(graph, parent, &frame, error) &&
           (flow_advance(&frame, node, &cause) || blame(&frame, &cause, error));
}

/* The core cancels the other steps, once what they are part of has ended. */
static bool abandoned(const Graph *graph, const Node *node, GError **error)
{
    if (node->number > 1)
        return node_abandon(graph, node->origin.parent.text, node->error, error);
    close_run(graph, node);
    return true;
}

static bool stepped(const Graph *graph, GError **error G_GNUC_UNUSED)
{
    hint_after_commit(graph->db, "workflow", graph->owner.text, graph->id.text);
    return true;
}

const Face workflow_face = {
    .hint = "workflow",
    .brief = brief,
    .act = act,
    .ended = ended,
    .abandoned = abandoned,
    .stepped = stepped,
};
