/* flow.h - Which step comes next. An error that will not pass is the fault of the frame's step. */
#pragma once

#include "services/missions/workflows/frame.h"

/* Begins a step that is not an agent's turn. */
bool flow_begin(const Frame *frame, GError **error);

/* Moves a step on, now that one directly inside it has completed. */
bool flow_advance(const Frame *frame, const Node *child, GError **error);
