/* waiter.h - Tells an MCP client how a run turns out. The wait costs no thread. */
#pragma once

#include "services/chat/endpoint/call.h"
#include "services/chat/live/watch.h"

extern const Shape reply_shape;

typedef struct {
    const json_t *run; /* its record, or at least its id, chat_id and status */
    const char *text;  /* its latest reply; may be NULL */
    int64_t version;   /* of the chat, as those two stood */
    int64_t seconds;
} Wait;

/* Whether there is nothing to wait for: it has ended, or wants the caller's answer. */
bool waiter_is_done(const json_t *run);

/* A new result of tools/call that says how the run stands. text may be NULL. */
json_t *waiter_outcome(const json_t *run, const char *text);

/* Detaches the request, and takes the watch, which is of the run's chat. */
void waiter_start(Request *request, const Caller *caller, Watch *watch, const Wait *wait);
