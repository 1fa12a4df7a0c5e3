#include "common/swarm/event.h"

#include "common/hint.h"
#include "common/notification.h"

void swarm_record(const Graph *graph, const SwarmEvent *event)
{
    Id id = event->id ? id_from(event->id) : id_new();
    db_defer(graph->db,
             "INSERT INTO swarm_events (swarm_id, id, type, level, from_name, to_name, text)"
             " VALUES ($1, $2, $3, $4, $5, left($6, 64), $7)",
             DB_ARGS(graph->id.text, id.text, event->type, event->level, event->from, event->to,
                     event->text),
             NULL);
}

void swarm_hint(const Graph *graph)
{
    hint_after_commit(graph->db, "swarm_event", graph->owner.text, graph->id.text);
}

bool swarm_notify(const Graph *graph, const char *text, GError **error)
{
    g_autofree char *path = g_strconcat("/swarms/", graph->id.text, NULL);
    return notification_add(graph->db, graph->owner.text, text, path, error);
}

bool swarm_remind(const Graph *graph, const char *text, GError **error)
{
    g_autofree char *path = g_strconcat("/swarms/", graph->id.text, NULL);
    return notification_remind(graph->db, graph->owner.text, text, path, error);
}
