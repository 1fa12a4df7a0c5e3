#include "services/chat/meter.h"

#include "common/metrics.h"

enum {
    LEAST_OUTPUT = 128,      /* a reply shorter than this is not worth its prompt */
    DEAD_CALL_OUTPUT = 4096, /* about what a model writes before anyone notices that we are gone */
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

Need meter_need(const Meter *meter, int64_t most_input, int64_t likely_input, int64_t max_output)
{
    int64_t most_output = cost_most_output(max_output, likely_input, &meter->limits);
    return (Need){
        .most_input = most_input,
        .least_output = MIN(most_output, LEAST_OUTPUT),
        .most_output = most_output,
        .estimate.input = likely_input,
        .estimate.output = MIN(most_output, DEAD_CALL_OUTPUT),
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

    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(pause_ms * 2, LONGEST_PAUSE_MS)) {
        g_autoptr(GError) cause = NULL;
        int64_t paid_for = 0;
        Reserved reserved = ledger_reserve(meter->db, &meter->charge, need, &paid_for, &cause);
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

Spend meter_charge(const Meter *meter, Tokens used, bool estimated, bool whole,
                   int64_t milliseconds)
{
    const Tokens tokens = tokens_checked(used);
    settle(meter, tokens, estimated, milliseconds);
    const Spend spend = {
        .input_tokens = tokens.input,
        .output_tokens = tokens.output,
        .nano_usd = price_of(&meter->charge.prices, tokens),
        .unpriced = !meter->charge.prices.known && tokens.input + tokens.output > 0,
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
