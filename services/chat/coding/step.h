/* step.h - The step in which a coding agent, in the sandbox, takes the rest of a turn. */
#pragma once

#include "services/chat/turn/turn_state.h"

/* Whether the run has been handed to one. It is then only ever followed, and never begun again. */
bool coding_has_begun(const Run *run);

/* Whether the model in use is reached through one. */
bool coding_is_due(const Turn *turn);

/* Returns as a step does, which is always false. */
bool coding_step(Turn *turn);
