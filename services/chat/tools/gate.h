/* gate.h - The one place that decides whether a tool call may run. */
#pragma once

#include "services/chat/tools/tool.h"

typedef enum { POLICY_ALLOW, POLICY_ASK, POLICY_OFF } Policy;

const char *gate_policy_name(Policy policy);

/* policies, the agent's departures from the defaults, may be NULL. */
Policy gate_policy(const Tool *tool, const json_t *policies, bool network);

typedef enum {
    GATE_RUN,
    GATE_ASK,     /* its person has not been asked yet */
    GATE_REFUSED, /* error is set, in words for the model unless it is APP_ERROR_UNAVAILABLE */
} GateVerdict;

/* Also narrows the call to what its mode allows. */
GateVerdict gate_check(ToolCall *call, const char *call_id, bool may_have_waited, GError **error);
