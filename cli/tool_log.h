/* tool_log.h - Keeps an agent's tool calls, and shows each as a line when its turn comes. */
#pragma once

#include "common/json.h"

#include <stdio.h>

typedef struct {
    FILE *out;         /* may be NULL */
    json_t *calls;     /* of {id, name, arguments, result, is_error, details}; NULL while empty */
    size_t n_answered; /* results come in the order of their calls */
} ToolLog;

/* Takes any message: a reply may make calls, and a tool's message answers one. */
void tool_log_take(ToolLog *log, const json_t *message);

void tool_log_clear(ToolLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ToolLog, tool_log_clear)
