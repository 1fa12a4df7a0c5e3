/* post.h - The one way into a member's inbox, where the edges and the limits are enforced.
 *
 * A delivery is a node whose lane is its member's id. Its data has kind, to, from, chain, hops,
 * by_timer and reply_to. A chain is all that follows from one outside message or one timer.
 */
#pragma once

#include "common/work/graph.h"

enum { MAX_INBOX = 1000, MAX_POST_BYTES = 100 * 1000 };

#define EVERYONE "all"

typedef struct {
    Origin origin;
    const char *name; /* NULL for the person, or for Covey */
    Id chain;
    int64_t hops; /* how many messages of the chain led to this one */
    bool by_timer;
} Sender;

/* Begins a chain. */
Sender sender_outside(const Origin *origin);

/* The member that is handling a delivery. It borrows from data, which is that node's. */
Sender sender_handling(const Origin *origin, const char *node_id, const json_t *data);

typedef enum {
    POST_MESSAGE,
    POST_QUESTION, /* its sender is waiting for the reply */
    POST_ANSWER,   /* from a built-in object, which needs no edge for it */
    POST_BOUNCE,   /* the rest are Covey's: why a message was not delivered */
    POST_INIT,
    POST_TIMER,
} PostKind;

typedef struct {
    const char *to; /* a member's name, or EVERYONE */
    const char *text;
    PostKind kind;
} Post;

/* Start with a zeroed one. It may serve for several posts. */
typedef struct {
    Id id;           /* of the last delivery */
    GError *refusal; /* the first, which has been recorded */
    bool is_stopped; /* the chain is at a limit, so nothing more will go */
} Receipt;

void receipt_clear(Receipt *receipt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receipt, receipt_clear)

/* A refusal is no failure: that is left for trouble with the database. */
bool swarm_post(const Graph *graph, const Sender *sender, const Post *post, Receipt *receipt,
                GError **error);

/* A person has written, so the turns that timers cause are counted afresh. */
void swarm_attend(const Graph *graph);
