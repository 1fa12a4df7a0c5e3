/* turn_state.h - What the parts of the agent loop share while one worker holds a run.
 *
 * All that must outlive the worker is in the transcript and in Run.progress. A step returns true if
 * the loop goes on, and false once it has reported why not, or the run is no longer ours.
 */
#pragma once

#include "services/chat/turn/history.h"

typedef struct {
    Db *db;
    Run *run;
    Cancel *cancel;
    int64_t began; /* when it would have begun, had it never stopped working */
    Lineup *lineup;
    History *history;
    bool is_resumed; /* nothing has been done since the claim */
    bool has_recalled;
    bool has_waited; /* for a budget, and says so */

    size_t position; /* in the lineup, of the model in use */
    int tries;       /* of that model, in this step */
    int n_cut_off;   /* replies in a row whose calls hit the output limit */
    GString *causes; /* why the models before it were given up */
    bool met_outage; /* one was given up for a fault that may pass */

    bool must_compact; /* at the agent's wish, or after an overflow */
    int n_compactions; /* attempts since the last reply */
    int n_failed_compactions;
    int n_overflows;
    int64_t proven_tokens; /* a prompt of this size has overflowed; 0 if none has */
} Turn;

static inline const Candidate *turn_candidate(const Turn *turn)
{
    return &turn->lineup->candidates[turn->position];
}

/* The model's window, as far as we know it; 0 if we do not. */
int64_t turn_window(const Turn *turn);

int64_t turn_ms_left(const Turn *turn);

/* Returns whether the run goes on and is still ours. */
bool turn_report(Turn *turn, const RunReport *report);

/* Ends the turn in the way that suits an error of our own. Returns false. */
bool turn_abandon(Turn *turn, const GError *cause);

/* How a call of the model in use is metered. */
Meter turn_meter(Turn *turn, bool is_summary);

/* Fails once the agent has had all its steps, or all its time. */
bool turn_check_limits(const Turn *turn, GError **error);

/* Makes one call, with the prompt's model and limits filled in. Sets use if a budget let it start.
 */
bool turn_call_model(Turn *turn, Prompt *prompt, Reply *reply, ModelUse *use, GError **error);

/* Before a model call: makes the turn's automatic recall if that is due, and adds all that the chat
 * has recalled to the history. */
bool turn_recall(Turn *turn, GError **error);

/* The steps. */
bool reply_step(Turn *turn);
bool calls_step(Turn *turn, const PromptMessage *reply, size_t n_answered);
