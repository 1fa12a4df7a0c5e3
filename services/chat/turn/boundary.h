/* boundary.h - What a step's finished calls, by their tools' rows, do to the loop. */
#pragma once

#include "services/chat/tools/tool.h"

/* Starts zeroed. */
typedef struct {
    bool compacts;
    bool remembers;
    bool needs_model; /* some result is news to the model */
} Boundaries;

static inline void boundaries_add(Boundaries *seen, const Tool *tool, bool succeeded)
{
    ToolBoundary boundary = succeeded ? tool->boundary : BOUNDARY_NONE;
    seen->compacts |= boundary == BOUNDARY_CONTEXT_COMPACTION;
    seen->remembers |= boundary == BOUNDARY_MEMORY_WRITE;
    seen->needs_model |= boundary != BOUNDARY_MEMORY_WRITE;
}

/* A reply that answers and only saves a memory needs no further model call. */
static inline bool boundaries_end_turn(const Boundaries *seen, bool has_answer)
{
    return has_answer && !seen->needs_model;
}
