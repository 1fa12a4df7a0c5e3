/* swarm_msg.h - Answers `swarm-msg` (services/sandbox/inside/swarm_msg.h) for the run that started
 * its command, and so for that run's member alone. */
#pragma once

#include "services/chat/tools/tool.h"

typedef struct {
    const ToolCall *call;
    int64_t deadline; /* the command's, past which nothing is waited for */
} SwarmCommand;

/* A SandboxAnswer, whose answerer is a SwarmCommand. */
json_t *swarm_msg_answer(const json_t *question, void *answerer, GError **error);
