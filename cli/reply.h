/* reply.h - Follows one run through its chat's events, and shows its reply as it grows. */
#pragma once

#include "cli/markdown.h"
#include "common/json.h"

#include <stdio.h>

typedef struct {
    /* The owner sets these, and zeroes the rest. Either may be NULL. */
    FILE *screen; /* gets the text as it comes; what is then discarded cannot be taken back */
    FILE *notes;  /* gets news of delays and, if there is a screen, the model's reasoning */

    char *run_id;
    json_t *run;     /* as last heard of, or NULL */
    json_t *message; /* the finished reply, or NULL */

    GString *shown; /* the text that the screen has had since the last reset */
    Markdown markdown;
    FILE *open_line; /* where a line was begun and not ended, or NULL */
    bool reasoning;  /* reasoning was shown last */
} Reply;

void reply_begin(Reply *reply, const char *run_id);

/* Takes any event of the chat. */
void reply_take(Reply *reply, const char *event, json_t *data);

bool reply_has_ended(const Reply *reply);

/* True if the run completed; otherwise error says why not. */
bool reply_check(const Reply *reply, GError **error);

void reply_end_line(Reply *reply);
void reply_note(Reply *reply, const char *note);

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)
