/* graph.h - The durable graph of work, of which workers, tasks, swarms, rooms and workflows are
 * faces.
 *
 * Any service may make a graph and add nodes to it. Only the missions service starts and ends them.
 * Every function here needs a transaction. A graph is locked after its mission and before any chat.
 */
#pragma once

#include "common/chat/run.h"
#include "common/redis/queue.h"
#include "common/work/origin.h"

/* Announcing a graph has the service look at it. It needs no lease. */
extern const Queue graph_queue;

/* Pass to db_defer() with a statement that returns graphs' id and owner_id. */
void graph_announce(const PGresult *rows);

enum {
    MAX_BLOCKERS = 100,
    MAX_NODES_A_CHAIN = 200, /* that agents may ask for, from one first run */
};

/* A locked graph. */
typedef struct {
    Db *db;
    Id id;
    Id owner;
    RunOrigin face;
    bool is_stepping; /* so whatever changes is about to be dealt with */
} Graph;

typedef struct {
    const char *id;
    const char *owner_id;
    RunOrigin face;
    int width;           /* how many of its nodes may run at once */
    const char *chat_id; /* it is deleted with any of these three that is set */
    const char *project_id;
    const char *mission_id;
} NewGraph;

/* Makes it unless there is one with that id, and locks it. Neither checks anyone's rights. */
bool graph_open(Db *db, const NewGraph *new_graph, Graph *graph, GError **error);
bool graph_lock(Db *db, const char *id, Graph *graph, GError **error);

/* While it is paused nothing starts; what has begun goes on. */
void graph_set_paused(const Graph *graph, bool paused);
void graph_set_width(const Graph *graph, int width);

/* Has it looked at after the commit, even if Redis loses the news. */
void graph_wake(const Graph *graph);

/* The same for each graph with open work of a locked mission whose status has changed. */
void graph_wake_mission(Db *db, const char *mission_id);

/* Deletes the nodes that have ended, but for the newest n_kept. Not for a graph with blockers. */
void graph_forget(const Graph *graph, int n_kept);

/* Takes its nodes with it. Their chats, and any runs there, follow with the next sweep. */
void graph_delete(const Graph *graph);

/* A node is an agent's turn, then a command; either may be left out. After a turn the command is
 * its check. Alone, it reads the brief and its output is the result. It is repeated after a crash.
 */
typedef struct {
    const Origin *origin;
    const char *title;
    const char *brief; /* from here on, all may be NULL or 0 */
    const char *agent_id;
    const char *chat_id; /* if it is not to have a new one */
    const char *mode;    /* of that new one */
    const char *command;

    const json_t *blocker_ids; /* nodes of this graph, which must complete first */
    const char *lane;          /* nodes of one lane go one at a time, in order, however each ends */
    int64_t delay_ms;
    int priority; /* the highest starts first */
    int max_attempts;
    bool held;
    bool bound;         /* it is cancelled when its origin's run is, or its origin's parent ends */
    const json_t *data; /* an object, for its face */
} NewNode;

bool node_add(const Graph *graph, const NewNode *node, Id *id, GError **error);

/* Refuses an origin whose chain has MAX_NODES_A_CHAIN already, as node_add() does. */
bool node_check_chain(Db *db, const Origin *origin, GError **error);

/* Replaces those of a node that has not begun. Refuses a cycle. */
bool node_set_blockers(const Graph *graph, const char *id, const json_t *blocker_ids,
                       GError **error);
