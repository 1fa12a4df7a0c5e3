/* reply_step.c - The step in which the model speaks: one call, and what to do if it fails. */
#include "common/chat/undone.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/chat/turn/compact.h"
#include "services/chat/turn/hooked.h"

#define CUT_OFF                                                                                    \
    NOT_RUN ": the call was cut off at the output limit. Make it again in smaller pieces."

enum {
    TRIES_PER_MODEL = 3,
    MAX_WAIT_MS = 60000, /* asked to wait longer, we would rather try another model or say so */
    OWN_ID_CHARS = 9,
};

static bool model_error_is(const GError *error, ModelError code)
{
    return g_error_matches(error, MODEL_ERROR, (int)code);
}

/* A whole reply */

static void add_ids(GHashTable *ids, const json_t *calls)
{
    for (size_t i = 0; i < json_array_size(calls); i++)
        g_hash_table_add(ids, g_strdup(json_get_text(json_array_get(calls, i), "id")));
}

/* Results and approvals are found by these ids, and some servers count from 0 in every reply. */
static void make_ids_unique(const Turn *turn, json_t *calls)
{
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < history_length(turn->history); i++)
        add_ids(used, history_message(turn->history, i)->tool_calls);

    for (size_t i = 0; i < json_array_size(calls); i++) {
        json_t *call = json_array_get(calls, i);
        const char *id = json_get_text(call, "id") ?: "";
        /* Behind a summary there are ids that we cannot see. */
        bool may_clash = turn->lineup->summary.text != NULL;
        if (!*id || strlen(id) > MAX_CALL_ID_BYTES || may_clash ||
            g_hash_table_contains(used, id)) {
            Id fresh = id_new();
            json_object_set_new(call, "id",
                                json_string(fresh.text + strlen(fresh.text) - OWN_ID_CHARS));
        }
        g_hash_table_add(used, g_strdup(json_get_text(call, "id")));
    }
}

/* Half a call is neither run nor shown to the model again; it is told what happened instead. */
static void refuse_cut_off_calls(json_t *calls, GArray *messages)
{
    for (size_t i = 0; i < json_array_size(calls); i++) {
        json_t *call = json_array_get(calls, i);
        json_object_set_new(call, "arguments", json_string("{}"));
        const NewMessage result = {
            .role = "tool",
            .text = CUT_OFF,
            .call_id = json_get_text(call, "id"),
            .tool = json_get_text(call, "name"),
            .is_error = true,
        };
        g_array_append_val(messages, result);
    }
}

static bool store_reply(Turn *turn, Reply *reply, RunReport *report)
{
    const Candidate *candidate = turn_candidate(turn);
    bool has_calls = json_array_size(reply->tool_calls) > 0;
    bool is_cut_off = has_calls && reply->truncated;
    g_autofree char *replay = reply->replay ? json_format(reply->replay) : NULL;
    g_autofree char *replay_key = replay ? history_replay_key(turn->history, candidate) : NULL;
    g_autoptr(GArray) messages = g_array_new(false, false, sizeof(NewMessage));

    const NewMessage message = {
        .role = "assistant",
        .text = reply->text->str,
        .model = candidate->model,
        .truncated = reply->truncated,
        .reasoning = reply->reasoning->str,
        .replay = replay,
        .replay_key = replay_key,
        .context_tokens = report->call.spend.input_tokens + report->call.spend.output_tokens,
        .tool_calls = reply->tool_calls,
    };
    g_array_append_val(messages, message);
    if (has_calls)
        make_ids_unique(turn, reply->tool_calls);
    if (is_cut_off)
        refuse_cut_off_calls(reply->tool_calls, messages);

    turn->tries = turn->n_overflows = turn->n_compactions = 0;
    turn->n_cut_off = is_cut_off ? turn->n_cut_off + 1 : 0;
    turn->run->progress.steps++;
    report->outcome = has_calls ? OUTCOME_CONTINUES : OUTCOME_COMPLETED;
    report->messages = (const NewMessage *)messages->data;
    report->n_messages = messages->len;
    if (turn->n_cut_off == TRIES_PER_MODEL) {
        report->outcome = OUTCOME_FAILED;
        report->partial_text = NULL;
        report->cause = "The model's tool calls keep being cut off at its output limit. Raise the "
                        "agent's limit, or ask for the work in smaller pieces.";
    } else if (turn->run->origin == ORIGIN_HEARTBEAT && !has_calls && !reply->signalled &&
               text_is_blank(message.text)) {
        /* This silence is no all-clear. */
        report->outcome = OUTCOME_FAILED;
        report->cause =
            "The model reached its output limit before it said anything. Raise the agent's limit.";
    }
    return turn_report(turn, report);
}

/* A failure */

static bool report_failure(Turn *turn, const GError *cause, RunReport *report)
{
    if (model_error_is(cause, MODEL_ERROR_OVERFLOW))
        compact_explain_overflow(turn, turn->causes);

    /* History only grows, so a message that the model cannot take would fail every later turn. */
    report->leaves_history =
        model_error_is(cause, MODEL_ERROR_OVERFLOW) || model_error_is(cause, MODEL_ERROR_REJECTED);
    if (report->leaves_history && turn->run->progress.steps == 0)
        g_string_append(turn->causes, " The agent will not see this message.");

    report->outcome = OUTCOME_FAILED;
    report->cause = turn->causes->str;
    report->budget_refusal = error_budget_refusal(cause);
    if (turn->met_outage)
        report->provider_fault = "passing";
    else if (model_error_is(cause, MODEL_ERROR_REFUSED))
        report->provider_fault = "lasting";
    /* A provider's words may quote the prompt, so they are only for the chat's owner. */
    g_message("the run failed: %s",
              cause->domain == MODEL_ERROR ? "no model answered" : cause->message);
    return turn_report(turn, report);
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

static bool go_again(Turn *turn, const char *notice, int64_t delay_ms, RunReport *report)
{
    g_autoptr(GError) cause = NULL;
    report->outcome = OUTCOME_CONTINUES;
    report->cause = notice;
    return turn_report(turn, report) &&
           (cancel_sleep(turn->cancel, delay_ms, &cause) || turn_abandon(turn, cause));
}

static bool give_up_model(Turn *turn, const GError *cause, RunReport *report)
{
    const Lineup *lineup = turn->lineup;
    if (lineup->n_candidates > 1)
        g_string_append_printf(turn->causes, "%s%s: ", turn->causes->len > 0 ? "\n" : "",
                               turn_candidate(turn)->model);
    g_string_append(turn->causes, cause->message);
    turn->met_outage |= model_error_is(cause, MODEL_ERROR_TRANSIENT);
    if (turn->position + 1 == lineup->n_candidates)
        return report_failure(turn, cause, report);

    turn->position++;
    turn->tries = turn->n_overflows = 0;
    turn->proven_tokens = 0;
    g_autofree char *notice =
        g_strdup_printf("%s Trying %s instead.", cause->message, turn_candidate(turn)->model);
    return go_again(turn, notice, 0, report);
}

static bool recover(Turn *turn, const GError *cause, const Reply *reply, RunReport *report)
{
    if (model_error_is(cause, MODEL_ERROR_OVERFLOW) && compact_after_overflow(turn)) {
        turn->tries = 0;
        return go_again(turn, NULL, 0, report);
    }
    int64_t delay_ms = retry_delay(turn, cause, reply);
    if (delay_ms < 0)
        return give_up_model(turn, cause, report);

    g_autofree char *notice =
        g_strdup_printf("%s Trying again in %d s.", cause->message, (int)(delay_ms + 999) / 1000);
    return go_again(turn, notice, delay_ms, report);
}

bool reply_step(Turn *turn)
{
    const Lineup *lineup = turn->lineup;
    Prompt prompt = {
        .system = lineup->system,
        .tools = (const PromptTool *)lineup->tools->data,
        .n_tools = lineup->tools->len,
        .max_output_tokens = turn_candidate(turn)->max_output_tokens,
        .effort = lineup->effort,
        .cache_key = turn->run->chat.text,
    };
    history_fill(turn->history, turn_candidate(turn), &prompt);

    g_autoptr(Reply) reply = reply_new();
    g_autoptr(GError) cause = NULL;
    RunReport report = { .outcome = OUTCOME_INTERRUPTED };
    turn->tries++;
    bool whole = turn_call_model(turn, &prompt, reply, &report.call, &cause);
    report.partial_text = hooked_holds_replies(turn) ? NULL : reply->text->str;

    if (whole)
        return hooked_outbound(turn, reply->text, &report) && store_reply(turn, reply, &report);
    if (error_is(cause, APP_ERROR_CANCELLED))
        return turn_report(turn, &report);
    if (error_is(cause, APP_ERROR_UNAVAILABLE))
        return turn_abandon(turn, cause);
    return recover(turn, cause, reply, &report);
}
