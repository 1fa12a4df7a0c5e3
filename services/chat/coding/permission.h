/* permission.h - Puts a coding agent's request for permission to the gate that Covey's tools pass.
 */
#pragma once

#include "services/chat/tools/gate.h"
#include "services/chat/turn/turn_state.h"

/* question is {id, name, arguments}. */
GateVerdict permission_check(const Turn *turn, const json_t *question, GError **error);
