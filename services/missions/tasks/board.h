/* board.h - Finds the board or the task that a request names, within the caller's rights. */
#pragma once

#include "common/api/request.h"
#include "services/missions/graph/node.h"

typedef struct {
    Id id; /* its person's, its project's or its mission's */
    Id owner;
    Id project; /* in whose folder its tasks work; may be "" */
    bool is_of_project;
    bool is_of_mission;
    bool shared;
    bool may_change;
} Board;

/* With no id: the caller's own, or for an agent the nearest. */
bool board_find(Request *request, const char *id, Board *board, GError **error);

/* Of the task in the path. Sets the request's id, if a key stood for it. */
bool board_find_of_task(Request *request, Board *board, GError **error);

/* Refuses a caller who may only look. Needs a transaction. */
bool board_lock(Request *request, const Board *board, Graph *graph, GError **error);

/* What the caller's origin becomes for a task there. */
Origin board_origin(const Board *board, const Origin *caller);

/* After the commit, tells the open pages of everyone who can see it. */
void board_hint(const Graph *graph);
