/* route.h - Sends on what a member has to say after handling a message. */
#pragma once

#include "common/swarm/post.h"
#include "services/missions/graph/node.h"

typedef struct {
    const Graph *graph;
    const Node *node; /* that it handled */
    Sender sender;
    Receipt receipt;
} Outgoing;

Outgoing outgoing_from(const Graph *graph, const Node *node);
void outgoing_clear(Outgoing *outgoing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outgoing, outgoing_clear)

bool outgoing_post(Outgoing *outgoing, const Post *post, GError **error);

/* Tells the member if anything was refused. */
bool outgoing_finish(Outgoing *outgoing, GError **error);

/* All of that, for an agent's completed turn. */
bool route_reply(const Graph *graph, const Node *node, GError **error);
