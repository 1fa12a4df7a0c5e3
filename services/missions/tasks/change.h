/* change.h - Makes and changes a task, on a person's or an agent's request.
 *
 * Both run a transaction of their own, and step the board, so that the answer shows the work begun.
 */
#pragma once

#include "services/missions/tasks/board.h"

enum { MAX_LABELS = 10 };

/* From a node's priority of -1 upward. */
#define TASK_PRIORITIES "low normal high urgent"

/* Sets the request's id to the new task's. */
bool change_create(Request *request, GError **error);

bool change_update(Request *request, GError **error);

/* Queues a task that has failed or been cancelled. */
bool change_retry(Request *request, GError **error);
