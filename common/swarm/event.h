/* event.h - The record of what a swarm's members said, and of what went wrong. */
#pragma once

#include "common/work/graph.h"

#define SWARM_EVENT_TYPES                                                                          \
    "message_delivered invalid_route inbox_full message_refused message_dropped agent_error "      \
    "object_error chain_stopped timers_stopped"

typedef struct {
    const char *type;
    const char *level; /* info, warning or error */
    const char *text;
    const char *from; /* from here on, all may be NULL */
    const char *to;
    const char *id;
} SwarmEvent;

void swarm_record(const Graph *graph, const SwarmEvent *event);

/* Has open pages read its messages, events and members again. */
void swarm_hint(const Graph *graph);

/* Notifies its person. */
bool swarm_notify(const Graph *graph, const char *text, GError **error);

/* The same unless they have yet to read those very words, which a timer would say without end. */
bool swarm_remind(const Graph *graph, const char *text, GError **error);
