/* meter.h - Every model call goes through here: money is reserved before it and settled after. */
#pragma once

#include "common/chat/chat.h"
#include "common/money/ledger.h"
#include "services/chat/cost.h"

/* The columns that meter_prices() reads, from `provider_models k`. */
#define PRICE_COLUMNS "k.input_usd_per_mtok, k.output_usd_per_mtok, k.cached_usd_per_mtok"

Prices meter_prices(const Preset *preset, const PGresult *rows, int row);

typedef struct {
    Db *db;
    Charge charge;
    const Preset *preset; /* of the provider; NULL if the model writes nothing */
    PromptLimits limits;
    int64_t wait_ms; /* the longest to wait for other calls' reservations */
    Cancel *cancel;
    /* Told why, once, if that takes more than a moment. False gives the call up. May be NULL. */
    bool (*waiting)(const char *why, void *data);
    void *data;
    int64_t most_output; /* set by reserving: the tokens that were allowed for */
} Meter;

/* Gives the charge its id and, under a cap, lowers the prompt's output limit to what is reserved.
 * Once it has succeeded, meter_settle() must follow. */
bool meter_reserve(Meter *meter, Prompt *prompt, GError **error);

/* whole is what model_call() returned. If the ledger cannot be reached for long, the sweep charges
 * an estimate instead. */
Spend meter_settle(const Meter *meter, const Prompt *prompt, const Reply *reply, bool whole,
                   int64_t milliseconds);

/* Reserves, calls and settles, for a caller with nothing to do between them. wait_ms also bounds
 * the call. Returns as model_call() does, or false if nothing could be reserved. */
bool meter_call(Meter *meter, const Endpoint *endpoint, Prompt *prompt, Reply *reply,
                GError **error);

/* Reserving and settling, for a call that has no prompt and writes nothing, such as an embedding.
 */
bool meter_hold(Meter *meter, const Need *need, GError **error);
Spend meter_charge(const Meter *meter, Tokens used, bool estimated, bool whole,
                   int64_t milliseconds);

/* For a request that another program wrote, which meter_charge() then settles. max_output is its
 * limit, or 0 for none; under a cap that is lowered to what is reserved. */
Need meter_need(const Meter *meter, int64_t most_input, int64_t likely_input, int64_t max_output);
bool meter_reserve_need(Meter *meter, const Need *need, int64_t *max_output, GError **error);
