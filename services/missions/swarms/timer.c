#include "services/missions/swarms/timer.h"

#include "common/swarm/post.h"

enum { SECOND_MS = 1000 };

static char *lane_of(const char *member_id)
{
    return g_strconcat("timer ", member_id, NULL);
}

bool timer_cancel(const Graph *graph, const char *member_id, GError **error)
{
    g_autofree char *lane = lane_of(member_id);
    g_autoptr(PGresult) rows = db_query(
        graph->db, "SELECT id FROM nodes WHERE graph_id = $1 AND lane = $2 AND finished_at IS NULL",
        DB_ARGS(graph->id.text, lane), error);
    return rows &&
           (PQntuples(rows) == 0 || node_cancel(graph, row_text(rows, 0, "id"), NULL, error));
}

bool timer_set(const Graph *graph, const Node *node, int64_t seconds, GError **error)
{
    Origin origin = node->origin;
    origin.run = origin.parent = (Id){ 0 };
    g_autofree char *lane = lane_of(node->lane);
    json_auto_t *data = json_pack("{s:s}", "kind", "delay");
    const NewNode timer = {
        .origin = &origin,
        .title = node->title,
        .lane = lane,
        .delay_ms = seconds * SECOND_MS,
        .data = data,
    };
    Id id;
    return timer_cancel(graph, node->lane, error) && node_add(graph, &timer, &id, error);
}

bool timer_fire(const Graph *graph, const Node *node, GError **error)
{
    Sender sender = sender_outside(&node->origin);
    sender.by_timer = true;
    g_auto(Receipt) receipt = { 0 };
    return swarm_post(graph, &sender, &(Post){ node->title, "", POST_TIMER }, &receipt, error) &&
           node_complete(graph, node->id, NULL, error);
}
