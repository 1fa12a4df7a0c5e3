/* call.h - One tool call on its way from what the model wrote to a stored result. */
#pragma once

#include "services/chat/mcp/tool.h"
#include "services/chat/turn/turn_state.h"

enum { MAX_RESULT_BYTES = 32000 };

typedef struct {
    const char *id;
    char *name;         /* of the tool that is really called */
    json_t *arguments;  /* NULL if they do not parse */
    ToolCall tool_call; /* its tool is NULL if there is none of that name */
    McpTool *mcp_tool;  /* holds that tool, if it is a server's */
    ToolResult result;
    GError *error;
    bool is_admitted;
    bool is_settled; /* it has its result or its error */
    int64_t milliseconds;
    const json_t *hooked; /* the lineup's */

    /* Made by call_seal(). */
    char *call_hash;
    char *result_hash;
    GString *shown;
} Call;

/* Reads and checks {id, name, arguments}. A bad call comes back settled, with its error. */
Call *call_new(const Turn *turn, const json_t *written);

/* Runs the tool, on any thread. */
void call_run(Call *call);

/* Shortens a longer result. The end of output often holds the verdict, so both ends are kept. */
GString *call_trim(const GString *whole, size_t max_bytes, const char *id);

/* Works out what the model is shown of a settled call. */
void call_seal(Call *call);

/* A sealed call's message, which borrows from it. */
NewMessage call_message(const Call *call);

void call_free(void *data);
