/* reply.h - Follows one run through its chat's events, and shows its replies as they grow. */
#pragma once

#include "cli/markdown.h"
#include "cli/tool_log.h"
#include "common/json.h"

#include <stdio.h>

typedef struct {
    /* The owner sets these, and zeroes the rest. Either may be NULL. */
    FILE *screen; /* gets the text as it comes; what is then discarded cannot be taken back */
    FILE *notes; /* gets tool calls, news of delays and, if there is a screen, the model's reasoning
                  */

    char *run_id;
    json_t *run;     /* as last heard of, or NULL */
    json_t *message; /* the latest whole reply, or NULL */
    ToolLog tools;
    bool
        needs_person; /* it has begun to wait for an approval or an answer; the owner clears this */
    bool is_cut_short; /* its latest message is a failed call, with no reply after it */

    GString *shown; /* the text that the screen has had of the reply that is growing */
    Markdown markdown;
    FILE *open_line; /* where a line was begun and not ended, or NULL */
    bool reasoning;  /* reasoning was shown last */
} Reply;

/* Follows this run from now on. */
void reply_begin(Reply *reply, const char *run_id);

/* Takes any event of the chat. */
void reply_take(Reply *reply, const char *event, json_t *data);

bool reply_has_ended(const Reply *reply);

/* True if the run completed; otherwise error says why not. */
bool reply_check(const Reply *reply, GError **error);

void reply_end_line(Reply *reply);

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)
