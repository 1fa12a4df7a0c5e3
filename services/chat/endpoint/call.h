/* call.h - One JSON-RPC request to /mcp, and the ways of answering it. */
#pragma once

#include "common/api/operation.h"
#include "common/mcp/protocol.h"

/* What an answer needs. It holds no Request, so it may outlive one. */
typedef struct {
    json_t *id;
    bool modern;
} Caller;

/* A copy holds a reference of its own. */
Caller caller_copy(const Caller *caller);
void caller_clear(Caller *caller);

/* The response that carries result, in the caller's era. Takes the reference to result. */
json_t *caller_response(const Caller *caller, json_t *result);

/* A new result of tools/call. */
json_t *tool_outcome(const char *text, bool is_error);

/* Whether the caller's role and token allow an operation, which may be another service's. */
bool caller_may(const Request *request, const Operation *operation, GError **error);
