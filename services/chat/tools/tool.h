/* tool.h - A tool is a row of data and one function.
 *
 * The gate and the argument check have passed before the function is called. Identity comes from
 * the call, never from its arguments. Read-only calls may run on several threads at once.
 */
#pragma once

#include "common/api/shape.h"
#include "common/chat/run_work.h"
#include "common/sandbox/folder.h"
#include "services/chat/tools/modes.h"

/* Decides a tool's default policy, and what happens to its call after a crash. */
typedef enum {
    TOOL_READS = 1, /* changes nothing: allowed, run in parallel, repeated after a crash */
    TOOL_NOTES,     /* only adds to Covey's record of its own work: allowed, never repeated */
    TOOL_SANDBOXED, /* changes only the chat's folder: allowed, never repeated */
    TOOL_OUTSIDE,   /* reaches beyond it: asks first, never repeated */
} ToolEffect;

/* What a successful call does to the loop. */
typedef enum {
    BOUNDARY_NONE,
    BOUNDARY_DURABLE_WAIT,       /* parks the run, as ToolResult.wait says */
    BOUNDARY_CONTEXT_COMPACTION, /* the loop goes on from a compacted history */
    BOUNDARY_MEMORY_WRITE,       /* ends the turn, if the step already holds an answer */
} ToolBoundary;

typedef struct Tool Tool;
typedef struct Policies Policies;

typedef struct {
    const Tool *tool;
    const char *id;          /* of the call; unique in its turn */
    const json_t *arguments; /* checked, with their defaults */
    const Run *run;          /* run->owner is the person for whom it acts */
    Db *db;
    Cancel *cancel;
    size_t max_bytes; /* longer text is trimmed for the model */
    int64_t max_ms;   /* what is left of the run's time */
    const Policies *policies;
    const char *project_id; /* the chat's, or NULL */
    const char *face;       /* the kind of graph that made the chat, or NULL */
    const json_t *mounts;   /* for skills_list_mounts() */
    Folder folder;
    bool network; /* the agent's commands may reach the internet */
    bool shared;  /* others see the result, so it may draw on nothing private */
    Mode mode;
    bool limited; /* set by the gate: the mode gives the tool only LEAVE_LIMITED */
} ToolCall;

/* Starts with empty text, details and attachment_ids. */
typedef struct {
    GString *text; /* for the model; must be valid text. If long, the loop trims it and keeps it */
    json_t *details;        /* an object for people, such as {diff} or {exit_code} */
    json_t *attachment_ids; /* the owner's; the model sees them unless files_for_person */
    bool files_for_person;
    RunWait wait;
} ToolResult;

struct Tool {
    const char *name;
    const char *description; /* written for the model; the first sentence is also shown to people */
    const Shape *input;
    ToolEffect effect;
    bool listed;          /* in every request; the rest are found with find_tools */
    bool for_missions;    /* and then only in a chat that has had one */
    bool for_waves;       /* or one in waves */
    const char *for_face; /* or only in one that this kind of graph made */
    bool uses_network;    /* counts as TOOL_OUTSIDE for an agent that has the network */
    bool polls;           /* is meant to be called again with the same arguments */
    ToolBoundary boundary;
    const char *woken; /* the result of a durable wait; if NULL, run is called again instead */

    /* A failure's message goes to the model, so it says what to do differently. It follows any
     * text already in the result. APP_ERROR_CANCELLED means that the outcome is unknown. */
    bool (*run)(const ToolCall *call, ToolResult *result, GError **error);
};

static inline const char *tool_text(const ToolCall *call, const char *argument)
{
    return json_get_text(call->arguments, argument);
}

static inline int64_t tool_int(const ToolCall *call, const char *argument)
{
    return json_get_int(call->arguments, argument);
}
