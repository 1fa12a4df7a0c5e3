/* stint.h - What one worker holds while it follows a coding agent's turn.
 *
 * The turn itself is the sandbox's, so a stint may end and another take over at any point.
 */
#pragma once

#include "services/chat/coding/seat.h"
#include "services/chat/live/draft.h"
#include "services/chat/tools/tool.h"
#include "services/chat/web/scrubber.h"

typedef struct {
    Turn *turn;
    Seat seat;
    int64_t checked_at;       /* when the seat was last known to be right */
    struct ModelRelay *relay; /* NULL if it makes no metered calls, and once that has stopped */
    ToolCall as_call;         /* what it does to the folder is recorded as one long command */
    bool is_watched;

    int64_t n_stored; /* the turn's replies and results */
    GString *text;    /* these two are the reply that is being written */
    GString *reasoning;
    Draft *draft;
    char *session_key;
    char *replay;       /* NULL until there is a session */
    Scrubber *scrubber; /* NULL unless there is a login to keep out of the chat */
} Stint;

/* Adds what the model calls have cost since the last report. Returns as turn_report() does. */
bool stint_report(Stint *stint, RunReport *report);

/* Takes the login, if there is one, out of every string in the value, which may be NULL. */
void stint_scrub(const Stint *stint, json_t *value);

/* Shows more of the reply that is being written. */
void stint_show(Stint *stint, const json_t *news);

/* Stores what services/sandbox/coding/minutes.h calls records. Returns as a step does. */
bool stint_store(Stint *stint, const json_t *records);

/* Stores the reply that is being written, with a report that ends the run. */
void stint_store_last(Stint *stint, bool is_truncated, const RunReport *report);
