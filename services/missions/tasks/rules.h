/* rules.h - Who a task may be given to, and what an agent may not do to one.
 *
 * A task with a check, or one that is a person's to do, is a gate. No agent may get round a gate,
 * whether by completing it, by changing it, or by freeing what waits for it.
 */
#pragma once

#include "services/missions/tasks/board.h"

/* Each may be NULL. */
typedef struct {
    const char *agent_id;
    const char *user_id;
    const char *check;
} Assignment;

bool rules_check_assignment(const Request *request, const Board *board,
                            const Assignment *assignment, GError **error);

/* Before the request decides what an agent, or NULL, is to do with no further word from a person.
 * That lends the caller the agent's tools, so as with workers it must follow a reporting line. */
bool rules_check_dispatch(const Request *request, const char *agent_id, GError **error);

/* The node's row has its task's columns too, and is_unmerged. status is NULL if it is to stay. */
bool rules_check_change(const Request *request, const Node *node, const char *status,
                        GError **error);

/* Before ids replace the blockers of the request's task. */
bool rules_check_blockers(const Request *request, const json_t *ids, GError **error);
