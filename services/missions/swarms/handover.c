#include "services/missions/swarms/handover.h"

#include "services/missions/swarms/members.h"

static void rename_delivery(const Graph *graph, const char *id, const char *to)
{
    json_auto_t *changes = json_pack("{ss s{ss}}", "title", to, "data", "to", to);
    node_edit(graph, id, changes);
    db_defer(graph->db, "UPDATE swarm_events SET to_name = $3 WHERE swarm_id = $1 AND id = $2",
             DB_ARGS(graph->id.text, id, to), NULL);
}

bool hand_over(const Graph *graph, const char *member_id, const char *heir, bool kill,
               GError **error)
{
    g_autoptr(PGresult) inbox =
        db_query(graph->db,
                 "SELECT id, status >= 'running' AS has_begun FROM nodes"
                 " WHERE graph_id = $1 AND lane = $2 AND finished_at IS NULL",
                 DB_ARGS(graph->id.text, member_id), error);
    if (PQntuples(inbox) == 0)
        return inbox != NULL;
    g_autoptr(Member) member = member_find(graph, heir, NULL, NULL, error);
    if (!member)
        return false;

    for (int row = 0; row < PQntuples(inbox); row++) {
        const char *id = row_text(inbox, row, "id");
        bool has_begun = row_bool(inbox, row, "has_begun");
        bool ok = true;
        if (has_begun && kill) {
            ok = node_cancel(graph, id, "Its member was removed.", error);
        } else {
            rename_delivery(graph, id, member->name);
            ok = has_begun || member_take(graph, member, id, error);
        }
        if (!ok)
            return false;
    }
    lane_merge(graph, member_id, member->id);
    return true;
}
