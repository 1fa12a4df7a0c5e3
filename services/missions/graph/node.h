/* node.h - A node of a locked graph, and its moves from one status to another.
 *
 * A move that the node's status rules out does nothing. Each wakes the graph if it must.
 */
#pragma once

#include "common/work/graph.h"

/* As it was when it was read. Text is borrowed from rows, and NULL where the column is. */
typedef struct {
    const char *id;
    int64_t number;
    Origin origin;
    const char *title;
    const char *brief;
    const char *agent_id;
    const char *command;
    const char *lane;
    json_t *data;

    const char *status;
    int64_t attempts;
    const char *chat_id;
    const char *run_id;
    const char *tree_id;
    const char *result;
    const char *error;
    const char *failure;

    PGresult *rows;
} Node;

/* A column for `nodes n`, and what to say if it is false. */
#define SQL_HAS_OWNER                                                                              \
    "(SELECT deactivated_at IS NULL AND role <> 'viewer' FROM users WHERE id = n.owner_id) AS has_owner"
#define NO_OWNER "Its person may no longer use agents."

void node_free(Node *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_free)

Node *node_read(const Graph *graph, const char *id, GError **error);

/* Takes over rows, whose first holds every column of nodes. */
Node *node_from_rows(PGresult *rows);

static inline bool node_is(const Node *node, const char *status)
{
    return g_str_equal(node->status, status);
}

/* The origin for what follows from a node, or is part of it. */
Origin node_origin_within(const Node *node);

/* Each of these three stops its turn or command, and calls its face's ended(). */
bool node_complete(const Graph *graph, const char *id, const char *result, GError **error);
bool node_cancel(const Graph *graph, const char *id, const char *why, GError **error);

/* failure is a value of node_failure. */
bool node_fail(const Graph *graph, const char *id, const char *failure, const char *cause,
               GError **error);

/* The same, but its face's abandoned() is called in place of ended(). */
bool node_abandon(const Graph *graph, const char *id, const char *cause, GError **error);

/* Has it tried again later if it has attempts left, and otherwise fails it. */
bool node_fail_attempt(const Graph *graph, const char *id, const char *failure, const char *cause,
                       GError **error);

/* The same for a turn whose provider's fault may pass, which is tried again sooner. */
bool node_meet_outage(const Graph *graph, const char *id, const char *cause, GError **error);

/* Stops an attempt that is under way, and does not count it. The node goes back in line. */
bool node_interrupt(const Graph *graph, const char *id, GError **error);

/* One that is being checked keeps its result, and waits for a new blocker. If nobody ends it first,
 * it then makes its attempt again, and is told why. */
void node_await(const Graph *graph, const char *id, const char *blocker_id, const char *why);

/* Keeps back one that is not running. */
void node_hold(const Graph *graph, const char *id);

/* Puts one that is not running in line now. If it had ended, it has all its attempts again, and
 * those that it blocks and that have not begun wait for it again. */
void node_release(const Graph *graph, const char *id);

/* Moves the open nodes of one lane into another. Any that have begun in either go on. */
void lane_merge(const Graph *graph, const char *from, const char *into);

/* changes has any of title, brief, agent_id, command, priority, max_attempts, owner_id and data, of
 * which data is merged. A new agent or owner gets a new chat, unless it has chat_id too. */
void node_edit(const Graph *graph, const char *id, const json_t *changes);

/* One that is not running gets another origin, and all its attempts again. It gets a new chat if
 * its own was made for another person, project or audience. */
void node_adopt(const Graph *graph, const char *id, const Origin *origin);

/* Cancels it first. Its chat follows with the next sweep, unless keeps_chat. */
bool node_delete(const Graph *graph, const char *id, bool keeps_chat, GError **error);
