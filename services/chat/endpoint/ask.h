/* ask.h - The MCP tools that talk to agents. They wait for a reply, which no operation does. */
#pragma once

#include "services/chat/endpoint/call.h"

typedef struct {
    const char *name;
    const char *description;
    const Shape *input;
    Operation needs; /* the operation whose rights it takes */

    /* Returns a new result of tools/call, json_null() once it has detached the request, or NULL. */
    json_t *(*run)(Request *request, const Caller *caller, const json_t *arguments, GError **error);
} AskTool;

/* NULL if there is none of that name. */
const AskTool *ask_find(const char *name);

/* Appends those that the caller may use. */
void ask_list(const Request *request, json_t *tools);
