#include "services/chat/meter.h"

#include "common/metrics.h"
#include "common/settings.h"

enum {
    LEAST_OUTPUT = 128,      /* a reply shorter than this is not worth its prompt */
    DEAD_CALL_OUTPUT = 4096, /* about what a model writes before anyone notices that we are gone */
    UNLIMITED_REASONING = 32000, /* allowed for where no limit covers it */
    THOUGHTS_PER_SECOND = 100,   /* tokens; an estimate for reasoning that is not shown */
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 320,
    DATABASE_PATIENCE_MS = 60000,
};

Prices meter_prices(const Preset *preset, const PGresult *rows, int row)
{
    double unknown = preset->local ? 0 : PRICE_UNKNOWN;
    return prices_from(row_number(rows, row, "input_usd_per_mtok", unknown),
                       row_number(rows, row, "output_usd_per_mtok", unknown),
                       row_number(rows, row, "cached_usd_per_mtok", PRICE_UNKNOWN));
}

static int64_t output_past_limit(const Meter *meter)
{
    const bool is_unlimited = meter->preset && meter->preset->quirks & QUIRK_THINKS_PAST_LIMIT;
    return is_unlimited ? UNLIMITED_REASONING : 0;
}

Need meter_need(const Meter *meter, int64_t most_input, int64_t likely_input, int64_t max_output)
{
    int64_t limit = cost_most_output(max_output, likely_input, &meter->limits);
    return (Need){
        .most_input = most_input,
        .least_output = MIN(limit, LEAST_OUTPUT) + output_past_limit(meter),
        .most_output = limit + output_past_limit(meter),
        .estimate.input = likely_input,
        .estimate.output = MIN(limit, DEAD_CALL_OUTPUT),
        .timeout_ms = meter->wait_ms,
    };
}

/* The jitter keeps runs that wait together from asking together. */
static bool pause_for(const Meter *meter, int64_t pause_ms, GError **error)
{
    return cancel_sleep(meter->cancel,
                        (int64_t)((double)pause_ms * g_random_double_range(0.5, 1.5)), error);
}

static bool say_why(const Meter *meter, const GError *cause, GError **error)
{
    g_autofree char *why = g_strconcat(cause->message, " Waiting for them.", NULL);
    return !meter->waiting || meter->waiting(why, meter->data) ||
           fail(error, APP_ERROR_CANCELLED, "Cancelled.");
}

bool meter_reserve_need(Meter *meter, const Need *need, int64_t *max_output, GError **error)
{
    const int64_t until = time_after_ms(meter->wait_ms);
    meter->charge.id = id_new();
    meter->charge.prices.long_rate = long_rate_of(meter->charge.model);
    meter->most_output = need->most_output;

    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(pause_ms * 2, LONGEST_PAUSE_MS)) {
        g_autoptr(GError) cause = NULL;
        Reserved reserved =
            ledger_reserve(meter->db, &meter->charge, need, &meter->most_output, &cause);
        const int64_t paid_for = meter->most_output - output_past_limit(meter);
        if (reserved == RESERVE_CAPPED)
            *max_output = MIN(*max_output ?: paid_for, paid_for);
        if (reserved == RESERVE_UNCAPPED || reserved == RESERVE_CAPPED)
            return true;
        if (reserved == RESERVE_FAILED || time_left_ms(until) <= 0) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if ((pause_ms == LONGEST_PAUSE_MS / 2 && !say_why(meter, cause, error)) ||
            !pause_for(meter, pause_ms, error))
            return false;
    }
}

bool meter_reserve(Meter *meter, Prompt *prompt, GError **error)
{
    const Need need = meter_need(meter, cost_most_input(prompt, &meter->limits),
                                 cost_estimate_prompt(prompt), prompt->max_output_tokens);
    return meter_reserve_need(meter, &need, &prompt->max_output_tokens, error);
}

bool meter_hold(Meter *meter, const Need *need, GError **error)
{
    int64_t max_output = 0;
    return meter_reserve_need(meter, need, &max_output, error);
}

static void settle(const Meter *meter, Tokens tokens, bool estimated, int64_t milliseconds)
{
    const int64_t until = time_after_ms(DATABASE_PATIENCE_MS);
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (ledger_settle(meter->db, &meter->charge, tokens, estimated, milliseconds, &error))
            return;
        if (!error_is(error, APP_ERROR_UNAVAILABLE) || time_left_ms(until) <= 0 ||
            !pause_for(meter, LONGEST_PAUSE_MS, NULL)) {
            g_warning("cannot settle a model call: %s", error->message);
            return;
        }
    }
}

static bool thinks_unseen(const Meter *meter)
{
    const PresetModel *known =
        meter->preset ? preset_find_model(meter->preset, meter->charge.model) : NULL;
    return (known && known->thinking == THINKING_EFFORT) || output_past_limit(meter) > 0;
}

/* Reasoning is paid for although at most a summary of it arrives. Otherwise a call that is stopped,
 * or times out, while its model thinks would cost only its input. */
static Tokens add_unseen_thought(const Meter *meter, Tokens tokens, int64_t milliseconds)
{
    const int64_t by_time = MIN(milliseconds * THOUGHTS_PER_SECOND / 1000, meter->most_output);
    const int64_t unseen = thinks_unseen(meter) ? MAX(by_time - tokens.output, 0) : 0;
    tokens.output += unseen;
    tokens.reasoning += unseen;
    return tokens;
}

Spend meter_charge(const Meter *meter, Tokens used, bool estimated, bool whole,
                   int64_t milliseconds)
{
    const Tokens tokens =
        tokens_checked(estimated ? add_unseen_thought(meter, used, milliseconds) : used);
    settle(meter, tokens, estimated, milliseconds);
    const Spend spend = {
        .input_tokens = tokens.input,
        .output_tokens = tokens.output,
        .nano_usd = price_of(&meter->charge.prices, tokens),
        .unpriced = price_is_unknown(&meter->charge.prices, tokens),
    };
    metrics_count(whole ? COUNT_CALLS_ANSWERED : COUNT_CALLS_UNFINISHED, 1);
    metrics_count(COUNT_CALL_MS, milliseconds);
    metrics_count(COUNT_INPUT_TOKENS, spend.input_tokens);
    metrics_count(COUNT_OUTPUT_TOKENS, spend.output_tokens);
    metrics_count(COUNT_NANO_USD, spend.nano_usd);
    return spend;
}

Spend meter_settle(const Meter *meter, const Prompt *prompt, const Reply *reply, bool whole,
                   int64_t milliseconds)
{
    bool estimated = false;
    const Tokens used = cost_tokens_used(prompt, reply, whole, &estimated);
    return meter_charge(meter, used, estimated, whole, milliseconds);
}

bool meter_call(Meter *meter, const Endpoint *endpoint, Prompt *prompt, Reply *reply,
                GError **error)
{
    if (!meter_reserve(meter, prompt, error))
        return false;

    const ModelCall call = {
        .endpoint = endpoint,
        .prompt = prompt,
        .cancel = meter->cancel,
        .silence_ms = settings.model_silence_ms,
        .total_ms = meter->wait_ms,
    };
    const int64_t start = g_get_monotonic_time();
    const bool whole = model_call(&call, reply, error);
    meter_settle(meter, prompt, reply, whole, -time_left_ms(start));
    return whole;
}
