#include "services/missions/swarms/face.h"

#include "common/swarm/event.h"
#include "services/missions/swarms/object.h"
#include "services/missions/swarms/route.h"
#include "services/missions/swarms/store.h"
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

/* Nobody watches a swarm, so a bad key would otherwise drop every message in silence. */
static bool tell_of_failure(const Graph *graph, GError **error)
{
    g_autofree char *name = swarm_name(graph, error);
    if (!name)
        return false;
    g_autofree char *text =
        g_strdup_printf("A member of the swarm “%s” could not handle a message.", name);
    return swarm_remind(graph, text, error);
}

static bool record_trouble(const Graph *graph, const Node *node, const char *cause, GError **error)
{
    bool is_dropped = node_is(node, "cancelled");
    const char *fault = node->agent_id ? "agent_error" : "object_error";
    close_message(graph, node, is_dropped ? "cancelled" : "failed", cause);
    swarm_record(graph,
                 &(SwarmEvent){ is_dropped ? "message_dropped" : fault,
                                is_dropped ? "warning" : "error", cause ?: "It was stopped.",
                                .from = json_get_text(node->data, "from"), .to = node->title });
    return is_dropped || tell_of_failure(graph, error);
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
        return record_trouble(graph, node, fault->message, error);
    close_message(graph, node, "completed", NULL);
    return true;
}

static bool ended(const Graph *graph, const Node *node, GError **error)
{
    bool is_taken = node_is_timer(node) ||
                    (node_is(node, "completed") ? take_result(graph, node, error)
                                                : record_trouble(graph, node, node->error, error));
    if (is_taken && node->number % NODES_BETWEEN_PRUNINGS == 0)
        prune(graph);
    return is_taken;
}

static bool abandoned(const Graph *graph, const Node *node, GError **error G_GNUC_UNUSED)
{
    close_message(graph, node, "failed", node->error);
    return true;
}

static bool stepped(const Graph *graph, GError **error G_GNUC_UNUSED)
{
    swarm_hint(graph);
    return true;
}

const Face swarm_face = {
    .hint = "swarm",
    .brief = brief,
    .act = act,
    .ended = ended,
    .abandoned = abandoned,
    .stepped = stepped,
    .allows_silence = true,
    .retries_only_outages = true,
};
