/* reconcile.h - Brings a running swarm into line with its new state: the rows that messages are
 * routed by, and the members' work. */
#pragma once

#include "common/work/graph.h"
#include "services/missions/swarms/fold.h"

typedef struct {
    const char *project_id;   /* the swarm's; may be NULL */
    const SwarmState *before; /* NULL for a new swarm */
    const SwarmState *after;
    const GArray *effects; /* that led from one to the other */
} Change;

/* A member that came and went within the change is never started. */
bool reconcile(const Graph *graph, const Change *change, GError **error);
