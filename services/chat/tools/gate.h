/* gate.h - The one place that decides whether a tool call may run. */
#pragma once

#include "services/chat/tools/policy.h"

typedef enum {
    GATE_RUN,
    GATE_ASK,     /* its person has not been asked yet */
    GATE_REFUSED, /* error is set, in words for the model unless it is APP_ERROR_UNAVAILABLE */
} GateVerdict;

/* Also narrows the call to what its mode allows. */
GateVerdict gate_check(ToolCall *call, const char *call_id, bool may_have_waited, GError **error);
