#include "services/chat/turn/turn.h"

#include "common/settings.h"
#include "services/chat/live/draft.h"
#include "services/chat/turn/cost.h"
#include "services/chat/turn/history.h"

enum {
    TRIES_PER_MODEL = 3,
    MAX_WAIT_MS = 60000, /* asked to wait longer, we would rather try another model or say so */
    MAX_CALL_MS = 60 * 60 * 1000,
    DATABASE_PATIENCE_MS = 60000,
    DATABASE_RETRY_MS = 250,
};

typedef struct {
    Db *db;
    Run *run;
    Cancel *cancel;
    Lineup *lineup;
    History *history;
    size_t position; /* in the lineup */
    int tries;       /* of that model */
    GString *causes; /* why the models before it were given up */
} Turn;

static void turn_clear(Turn *turn)
{
    g_clear_pointer(&turn->lineup, lineup_free);
    g_clear_pointer(&turn->history, history_free);
    g_string_free(turn->causes, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_clear)

static bool model_error_is(const GError *error, ModelError code)
{
    return g_error_matches(error, MODEL_ERROR, (int)code);
}

/* A reply that was paid for is worth waiting out a database restart. Returns whether the run is
 * still ours; if it could not be told, the sweep will recover it. */
static bool report(Turn *turn, const RunReport *what)
{
    int64_t until = time_after_ms(DATABASE_PATIENCE_MS);
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (run_report(turn->db, turn->run, what, &error))
            return true;
        if (!error_is(error, APP_ERROR_UNAVAILABLE) || g_get_monotonic_time() > until ||
            !cancel_sleep(turn->cancel, DATABASE_RETRY_MS, NULL)) {
            g_log(NULL,
                  error_is(error, APP_ERROR_CANCELLED) ? G_LOG_LEVEL_DEBUG : G_LOG_LEVEL_WARNING,
                  "leaving the run: %s", error->message);
            return false;
        }
    }
}

static void report_reply(Turn *turn, const Candidate *candidate, const Reply *reply,
                         RunReport *what)
{
    g_autofree char *replay = reply->replay ? json_format(reply->replay) : NULL;
    what->outcome = OUTCOME_COMPLETED;
    what->reply.model = candidate->model;
    what->reply.truncated = reply->truncated;
    what->reply.reasoning = reply->reasoning->str;
    what->reply.replay = replay;
    what->reply.replay_key = replay ? candidate->replay_key : NULL;
    report(turn, what);
}

static void report_failure(Turn *turn, const GError *cause, RunReport *what)
{
    /* History only grows, so a message that the model cannot take would fail every later turn. */
    what->leaves_history =
        model_error_is(cause, MODEL_ERROR_OVERFLOW) || model_error_is(cause, MODEL_ERROR_REJECTED);
    if (what->leaves_history)
        g_string_append(turn->causes, " The agent will not see this message.");

    what->outcome = OUTCOME_FAILED;
    what->cause = turn->causes->str;
    /* A provider's words may quote the prompt, so they are only for the chat's owner. */
    g_message("the run failed: %s",
              cause->domain == MODEL_ERROR ? "no model answered" : cause->message);
    report(turn, what);
}

/* How long to wait before asking the same model again, or -1 to give it up. */
static int64_t retry_delay(const Turn *turn, const GError *cause, const Reply *reply)
{
    if (!model_error_is(cause, MODEL_ERROR_TRANSIENT) || turn->tries == TRIES_PER_MODEL ||
        reply->retry_after_ms > MAX_WAIT_MS)
        return -1;
    /* The jitter keeps runs that failed together from coming back together. */
    double backoff =
        (double)(settings.retry_ms << (turn->tries - 1)) * g_random_double_range(1, 1.25);
    return MAX(reply->retry_after_ms, (int64_t)backoff);
}

static bool go_again(Turn *turn, const char *notice, int64_t delay_ms, RunReport *what)
{
    what->outcome = OUTCOME_AGAIN;
    what->cause = notice;
    if (!report(turn, what))
        return false;
    if (cancel_sleep(turn->cancel, delay_ms, NULL))
        return true;
    report(turn, &(RunReport){ .outcome = OUTCOME_INTERRUPTED });
    return false;
}

/* Returns whether to make another call. */
static bool recover(Turn *turn, const GError *cause, const Reply *reply, RunReport *what)
{
    const Lineup *lineup = turn->lineup;
    int64_t delay_ms = retry_delay(turn, cause, reply);
    if (delay_ms >= 0) {
        g_autofree char *notice = g_strdup_printf("%s Trying again in %d s.", cause->message,
                                                  (int)(delay_ms + 999) / 1000);
        return go_again(turn, notice, delay_ms, what);
    }

    if (lineup->n_candidates > 1)
        g_string_append_printf(turn->causes, "%s%s: ", turn->position > 0 ? "\n" : "",
                               lineup->candidates[turn->position].model);
    g_string_append(turn->causes, cause->message);
    turn->tries = 0;
    if (++turn->position == lineup->n_candidates) {
        report_failure(turn, cause, what);
        return false;
    }
    g_autofree char *notice = g_strdup_printf("%s Trying %s instead.", cause->message,
                                              lineup->candidates[turn->position].model);
    return go_again(turn, notice, 0, what);
}

static void show_progress(const Reply *reply, void *draft)
{
    draft_extend(draft, reply->text, reply->reasoning);
}

static bool call_model(Turn *turn, const Candidate *candidate, Reply *reply, Spend *spend,
                       GError **error)
{
    if (candidate->unusable) {
        g_propagate_error(error, g_error_copy(candidate->unusable));
        return false;
    }
    Prompt prompt = {
        .model = candidate->model,
        .system = turn->lineup->system,
        .max_output_tokens = candidate->max_output_tokens,
        .effort = turn->lineup->effort,
        .cache_key = turn->run->chat.text,
    };
    history_fill(turn->history, candidate->replay_key, &prompt);

    g_autoptr(Draft) draft = draft_new(turn->run);
    const ModelCall call = {
        .endpoint = &candidate->endpoint,
        .prompt = &prompt,
        .cancel = turn->cancel,
        .silence_ms = settings.model_silence_ms,
        .total_ms = MAX_CALL_MS,
        .progress = show_progress,
        .data = draft,
    };
    bool whole = model_call(&call, reply, error);
    *spend = cost_of_call(candidate, &prompt, reply);
    return whole;
}

/* Makes one call and reports on it. Returns whether to make another. */
static bool attempt(Turn *turn)
{
    const Candidate *candidate = &turn->lineup->candidates[turn->position];
    g_autoptr(Reply) reply = reply_new();
    g_autoptr(GError) cause = NULL;
    RunReport what = { .outcome = OUTCOME_INTERRUPTED };

    turn->tries++;
    bool whole = call_model(turn, candidate, reply, &what.spend, &cause);
    what.reply.text = reply->text->str;

    if (whole)
        report_reply(turn, candidate, reply, &what);
    else if (error_is(cause, APP_ERROR_CANCELLED))
        report(turn, &what);
    else
        return recover(turn, cause, reply, &what);
    return false;
}

static bool load(Turn *turn, GError **error)
{
    turn->lineup = lineup_load(turn->db, turn->run, error);
    turn->history = turn->lineup ? history_load(turn->db, turn->run, turn->cancel, error) : NULL;
    return turn->history != NULL;
}

void turn_run(Db *db, Run *run, Cancel *cancel)
{
    g_auto(Turn) turn = { .db = db, .run = run, .cancel = cancel, .causes = g_string_new(NULL) };
    g_autoptr(GError) cause = NULL;
    RunReport what = { .outcome = OUTCOME_INTERRUPTED };

    if (load(&turn, &cause)) {
        while (attempt(&turn))
            continue;
    } else if (error_is(cause, APP_ERROR_UNAVAILABLE)) {
        /* Left to lapse, which counts, in case it is this run that the database cannot bear. */
        g_warning("leaving the run: %s", cause->message);
    } else if (error_is(cause, APP_ERROR_CANCELLED)) {
        report(&turn, &what);
    } else {
        g_string_append(turn.causes, cause->message);
        report_failure(&turn, cause, &what);
    }
}
