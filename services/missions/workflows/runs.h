/* runs.h - A workflow's run, for the operations that change one. */
#pragma once

#include "common/api/operation.h"
#include "services/missions/graph/node.h"

extern const Shape workflow_run_shape;

/* Moves the caller's locked run on, and returns its record. */
json_t *workflow_run_answer(Request *request, const Graph *graph, GError **error);
