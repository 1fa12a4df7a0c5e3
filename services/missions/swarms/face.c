#include "services/missions/swarms/face.h"

#include "common/swarm/event.h"
#include "services/missions/swarms/object.h"
#include "services/missions/swarms/route.h"
#include "services/missions/swarms/timer.h"

/* A swarm may run for years, so it forgets. */
enum { KEPT_EVENTS = 10000, KEPT_NODES = 2000, NODES_BETWEEN_PRUNINGS = 250 };

static bool brief(const Graph *graph, const Node *node, GString *text, GError **error)
{
    return node->agent_id || object_write_input(graph, node, text, error);
}

static bool act(const Graph *graph, const Node *node, GError **error)
{
    return node_is_timer(node) ? timer_fire(graph, node, error) : object_call(graph, node, error);
}

static void prune(const Graph *graph)
{
    graph_forget(graph, KEPT_NODES);
    db_defer(graph->db,
             "DELETE FROM swarm_events WHERE swarm_id = $1 AND id <= (SELECT id FROM swarm_events"
             "  WHERE swarm_id = $1 ORDER BY id DESC OFFSET $2 LIMIT 1)"
             " AND (outcome IS NOT NULL OR type <> 'message_delivered')",
             DB_ARGS(graph->id.text, DB_INT(KEPT_EVENTS)), NULL);
    db_defer(graph->db,
             "DELETE FROM swarm_tallies WHERE swarm_id = $1 AND id <> $1 AND id::text NOT IN"
             " (SELECT data->>'chain' FROM nodes WHERE graph_id = $1 AND finished_at IS NULL"
             "  AND lane IS NOT NULL AND data ? 'chain')",
             DB_ARGS(graph->id.text), NULL);
}

static void close_message(const Graph *graph, const Node *node, const char *outcome,
                          const char *reply)
{
    db_defer(graph->db,
             "UPDATE swarm_events SET outcome = $3, reply = coalesce($4, reply)"
             " WHERE swarm_id = $1 AND id = $2",
             DB_ARGS(graph->id.text, node->id, outcome, reply), NULL);
}

static void record_trouble(const Graph *graph, const Node *node, const char *cause)
{
    bool is_dropped = node_is(node, "cancelled");
    const char *fault = node->agent_id ? "agent_error" : "object_error";
    close_message(graph, node, is_dropped ? "cancelled" : "failed", cause);
    swarm_record(graph,
                 &(SwarmEvent){ is_dropped ? "message_dropped" : fault,
                                is_dropped ? "warning" : "error", cause ?: "It was stopped.",
                                .from = json_get_text(node->data, "from"), .to = node->title });
}

static bool take_result(const Graph *graph, const Node *node, GError **error)
{
    if (node->agent_id) {
        close_message(graph, node, "completed", node->result);
        return route_reply(graph, node, error);
    }
    g_autoptr(GError) fault = NULL;
    if (node->command && !object_take_output(graph, node, &fault, error))
        return false;
    if (fault)
        record_trouble(graph, node, fault->message);
    else
        close_message(graph, node, "completed", NULL);
    return true;
}

static bool ended(const Graph *graph, const Node *node, GError **error)
{
    bool is_delivery = !node_is_timer(node);
    if (is_delivery && !node_is(node, "completed"))
        record_trouble(graph, node, node->error);
    else if (is_delivery && !take_result(graph, node, error))
        return false;
    if (node->number % NODES_BETWEEN_PRUNINGS == 0)
        prune(graph);
    return true;
}

static bool stepped(const Graph *graph, GError **error G_GNUC_UNUSED)
{
    swarm_hint(graph);
    return true;
}

const Face swarm_face = { brief, act, ended, stepped, .allows_silence = true };
