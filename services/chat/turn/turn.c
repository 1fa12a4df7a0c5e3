/* The agent loop. Each round reads the transcript and does the next thing that it calls for, so a
 * run continues in the same way after a step, a wait or a crash. */
#include "services/chat/turn/turn.h"

#include "common/settings.h"
#include "services/chat/coding/step.h"
#include "services/chat/live/draft.h"
#include "services/chat/turn/compact.h"
#include "services/chat/turn/hooked.h"

enum { DATABASE_PATIENCE_MS = 60000, DATABASE_RETRY_MS = 250, MAX_SUMMARY_MS = 5 * 60 * 1000 };

static void turn_clear(Turn *turn)
{
    g_clear_pointer(&turn->history, history_free);
    g_clear_pointer(&turn->lineup, lineup_free);
    g_string_free(turn->causes, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_clear)

static int64_t milliseconds_since(int64_t time)
{
    return (g_get_monotonic_time() - time) / G_TIME_SPAN_MILLISECOND;
}

int64_t turn_ms_left(const Turn *turn)
{
    return turn->lineup->max_ms - milliseconds_since(turn->began);
}

int64_t turn_window(const Turn *turn)
{
    int64_t stated = turn_candidate(turn)->context_tokens;
    return turn->proven_tokens > 0 && (stated == 0 || turn->proven_tokens < stated)
               ? turn->proven_tokens
               : stated;
}

/* Work that was paid for is worth waiting out a database restart. If it cannot be told at all, the
 * sweep will recover the run. */
bool turn_report(Turn *turn, const RunReport *report)
{
    int64_t until = time_after_ms(DATABASE_PATIENCE_MS);
    turn->run->progress.worked_ms = milliseconds_since(turn->began);
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (run_report(turn->db, turn->run, report, &error)) {
            hooked_turn_ended(turn, report);
            return report->outcome == OUTCOME_CONTINUES;
        }
        if (!error_is(error, APP_ERROR_UNAVAILABLE) || g_get_monotonic_time() > until ||
            !cancel_sleep(turn->cancel, DATABASE_RETRY_MS, NULL)) {
            g_log(NULL,
                  error_is(error, APP_ERROR_CANCELLED) ? G_LOG_LEVEL_DEBUG : G_LOG_LEVEL_WARNING,
                  "leaving the run: %s", error->message);
            return false;
        }
    }
}

bool turn_abandon(Turn *turn, const GError *cause)
{
    if (error_is(cause, APP_ERROR_CANCELLED))
        return turn_report(turn, &(RunReport){ .outcome = OUTCOME_INTERRUPTED });
    if (error_is(cause, APP_ERROR_UNAVAILABLE)) {
        /* Left to lapse, which counts, in case it is this run that the database cannot bear. */
        g_warning("leaving the run: %s", cause->message);
        return false;
    }
    g_message("the run failed: %s", cause->message);
    const RunReport report = {
        .outcome = OUTCOME_FAILED,
        .cause = cause->message,
        .budget_refusal = error_budget_refusal(cause),
        .leaves_history = cause->domain == MODEL_ERROR,
    };
    return turn_report(turn, &report);
}

static void show_progress(const Reply *reply, void *draft)
{
    draft_extend(draft, reply->text, reply->reasoning);
}

static bool show_waiting(const char *why, void *turn)
{
    ((Turn *)turn)->has_waited = true;
    return turn_report(turn, &(RunReport){ .outcome = OUTCOME_CONTINUES, .cause = why });
}

static Charge charge_of(const Turn *turn, bool is_summary)
{
    const Candidate *candidate = turn_candidate(turn);
    const Lineup *lineup = turn->lineup;
    return (Charge){
        .purpose = is_summary ? "summary" : "reply",
        .model = candidate->model,
        .prices = candidate->prices,
        .own_provider = candidate->is_own,
        .user_id = turn->run->owner.text,
        .sponsor_id = lineup->sponsor_id,
        .mission_id = lineup->mission_id,
        .agent_id = lineup->agent_id,
        .project_id = lineup->project_id,
        .provider_id = candidate->provider_id,
        .run_id = turn->run->id.text,
        .lease = turn->run->lease.text,
    };
}

Meter turn_meter(Turn *turn, bool is_summary)
{
    const Candidate *candidate = turn_candidate(turn);
    const Lineup *lineup = turn->lineup;
    return (Meter){
        .db = turn->db,
        .charge = charge_of(turn, is_summary),
        .preset = candidate->endpoint.preset,
        .limits = {
            .tool_bytes = lineup->tool_bytes,
            .counted_input = is_summary ? 0 : history_counted_tokens(turn->history),
            .context_tokens = turn_window(turn),
            .model_max_output = candidate->model_max_output,
        },
        .wait_ms = turn_ms_left(turn),
        .cancel = turn->cancel,
        .waiting = show_waiting,
        .data = turn,
    };
}

static bool call_model(Turn *turn, const Prompt *prompt, bool is_summary, Reply *reply,
                       GError **error)
{
    /* The notice of a wait is taken down. */
    if (turn->has_waited && !turn_report(turn, &(RunReport){ .outcome = OUTCOME_CONTINUES }))
        return fail(error, APP_ERROR_CANCELLED, "Cancelled.");
    turn->has_waited = false;

    int64_t left_ms = MAX(turn_ms_left(turn), 1);
    g_autoptr(Draft) draft = is_summary || hooked_holds_replies(turn) ? NULL : draft_new(turn->run);
    const ModelCall call = {
        .endpoint = &turn_candidate(turn)->endpoint,
        .prompt = prompt,
        .cancel = turn->cancel,
        .silence_ms = settings.model_silence_ms,
        .total_ms = is_summary ? MIN(left_ms, MAX_SUMMARY_MS) : left_ms,
        .progress = draft ? show_progress : NULL,
        .data = draft,
    };
    return model_call(&call, reply, error);
}

bool turn_call_model(Turn *turn, Prompt *prompt, Reply *reply, ModelUse *use, GError **error)
{
    const Candidate *candidate = turn_candidate(turn);
    if (candidate->unusable) {
        g_propagate_error(error, g_error_copy(candidate->unusable));
        return false;
    }
    prompt->model = candidate->model;
    prompt->context_tokens = candidate->context_tokens;
    prompt->model_max_output = candidate->model_max_output;
    Meter meter = turn_meter(turn, use->is_summary);
    if (!meter_reserve(&meter, prompt, error))
        return false;

    int64_t start = g_get_monotonic_time();
    bool whole = call_model(turn, prompt, use->is_summary, reply, error);
    use->id = meter.charge.id;
    use->error = whole ? NULL : (*error)->message;
    use->spend = meter_settle(&meter, prompt, reply, whole, milliseconds_since(start));
    return whole;
}

bool turn_check_limits(const Turn *turn, GError **error)
{
    if (turn->run->progress.steps >= turn->lineup->max_steps)
        return fail(error, APP_ERROR_TOO_MANY,
                    "The agent reached its limit of %" G_GINT64_FORMAT
                    " steps. Send a message to let it go on.",
                    turn->lineup->max_steps);
    if (turn_ms_left(turn) <= 0)
        return fail(error, APP_ERROR_TOO_MANY,
                    "The agent reached its time limit of %" G_GINT64_FORMAT
                    " s. Send a message to let it go on.",
                    turn->lineup->max_ms / 1000);
    return true;
}

/* A lineup is loaded at the start, and again after a compaction. Returns as a step does. */
static bool line_up(Turn *turn)
{
    g_autoptr(GError) cause = NULL;
    turn->lineup = lineup_load(turn->db, turn->run, turn->cancel, &cause);
    return turn->lineup ? hooked_inbound(turn) : turn_abandon(turn, cause);
}

static bool load(Turn *turn, GError **error)
{
    turn->position = MIN(turn->position, turn->lineup->n_candidates - 1);
    turn->history = history_load(turn->db, turn->run, &turn->lineup->summary, turn->history,
                                 turn->cancel, error);
    return turn->history != NULL;
}

static bool step(Turn *turn)
{
    g_autoptr(GError) cause = NULL;
    if (!turn->lineup && !line_up(turn))
        return false;
    if (!load(turn, &cause))
        return turn_abandon(turn, cause);

    if (coding_has_begun(turn->run))
        return coding_step(turn);
    size_t n_answered = 0;
    const PromptMessage *open = history_open_step(turn->history, turn->run, &n_answered);
    if (open && !lineup_refresh_rights(turn->lineup, turn->db, turn->run, &cause))
        return turn_abandon(turn, cause);
    if (open)
        return calls_step(turn, open, n_answered);
    if (coding_is_due(turn))
        return coding_step(turn);
    if (!turn_check_limits(turn, &cause) || !turn_recall(turn, &cause))
        return turn_abandon(turn, cause);

    Cut cut;
    if (compact_is_due(turn, &cut))
        return compact_step(turn, &cut);
    return turn->run->compacts ? compact_finish(turn) : reply_step(turn);
}

void turn_run(Db *db, Run *run, Cancel *cancel)
{
    g_auto(Turn) turn = {
        .db = db,
        .run = run,
        .cancel = cancel,
        .began = time_after_ms(-run->progress.worked_ms),
        .is_resumed = true,
        .causes = g_string_new(NULL),
        .must_compact = run->compacts,
    };
    while (step(&turn))
        turn.is_resumed = false;
}
