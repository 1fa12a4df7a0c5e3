/* task.h - Puts tasks on a board. Neither function checks anyone's rights. */
#pragma once

#include "services/missions/graph/node.h"

enum { DEFAULT_BOARD_WIDTH = 3, DEFAULT_TASK_ATTEMPTS = 3 };

/* Makes it unless it exists, and locks it. Its id is that of its owner, its project or its mission.
 * Its face is filled in, and so is a width of 0. */
bool board_open(Db *db, const NewGraph *new_board, Graph *board, GError **error);

typedef struct {
    NewNode node;            /* its brief is the description, and its command the check */
    const char *assignee_id; /* a person, if it has no agent; from here on, all may be NULL */
    const json_t *labels;
    const char *template; /* of its agent's brief: see common/work/brief.h */
} NewTask;

bool task_create(const Graph *board, const NewTask *task, Id *id, GError **error);
