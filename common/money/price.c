#include "common/money/price.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { PICO_PER_NANO = 1000 };

/* A provider that counts cache writes charges a quarter more for them. */
#define CACHE_WRITE_FACTOR 1.25

/* No call costs more, whatever a provider says. */
#define MOST_BILLED (10000 * (int64_t)NANO_PER_USD)

/* From the same table as the presets' prices. */
static const struct {
    const char *pattern;
    LongRate rate;
} long_rates[] = {
    { "gpt-5.4*", { 272000, 200, 150 } },          { "gpt-5.5*", { 272000, 200, 150 } },
    { "gpt-5.6*", { 272000, 200, 150 } },          { "gpt-6*", { 272000, 200, 150 } },
    { "claude-haiku-5?5*", { 100000, 500, 500 } },

    { "gemini-*-pro*", { 200000, 200, 150 } },     { "grok-*", { 200000, 200, 200 } },
};

LongRate long_rate_of(const char *model)
{
    const char *slash = strrchr(model, '/');
    for (size_t i = 0; i < G_N_ELEMENTS(long_rates); i++)
        if (g_pattern_match_simple(long_rates[i].pattern, slash ? slash + 1 : model))
            return long_rates[i].rate;
    return (LongRate){ 0 };
}

static int64_t per_token(double usd_per_million)
{
    return llround(usd_per_million * 1e6);
}

Prices prices_from(double input, double output, double cached)
{
    if (input < 0 || output < 0)
        return (Prices){ .known = false };
    return (Prices){
        .known = true,
        .input = per_token(input),
        .cached = per_token(cached < 0 ? input : cached),
        .cache_write = per_token(input * CACHE_WRITE_FACTOR),
        .output = per_token(output),
    };
}

Tokens tokens_checked(Tokens tokens)
{
    tokens.input = CLAMP(tokens.input, 0, MAX_TOKENS_COUNTED);
    tokens.cached = CLAMP(tokens.cached, 0, tokens.input);
    tokens.cache_write = CLAMP(tokens.cache_write, 0, tokens.input - tokens.cached);
    tokens.output = CLAMP(tokens.output, 0, MAX_TOKENS_COUNTED);
    tokens.reasoning = CLAMP(tokens.reasoning, 0, tokens.output);
    tokens.billed = CLAMP(tokens.billed, 0, MOST_BILLED);
    return tokens;
}

static LongRate rate_for(const Prices *prices, int64_t input)
{
    const bool is_long = prices->long_rate.above > 0 && input > prices->long_rate.above;
    return is_long ? prices->long_rate : (LongRate){ .input_percent = 100, .output_percent = 100 };
}

/* Rounded up. */
static int64_t to_nano(int64_t pico, int percent)
{
    const int64_t nano = (pico + PICO_PER_NANO - 1) / PICO_PER_NANO;
    return (nano * percent + 99) / 100;
}

int64_t price_of(const Prices *prices, Tokens tokens)
{
    tokens = tokens_checked(tokens);
    const LongRate rate = rate_for(prices, tokens.input);
    const int64_t plain = tokens.input - tokens.cached - tokens.cache_write;
    const int64_t for_input = plain * prices->input + tokens.cached * prices->cached +
                              tokens.cache_write * prices->cache_write;
    const int64_t price = to_nano(for_input, rate.input_percent) +
                          to_nano(tokens.output * prices->output, rate.output_percent);
    return MAX(price, tokens.billed);
}

int64_t price_bound(const Prices *prices, int64_t input, int64_t output)
{
    const LongRate rate = rate_for(prices, input);
    const int64_t dearest_input = MAX(prices->cache_write, prices->cached);
    return to_nano(MIN(input, MAX_TOKENS_COUNTED) * dearest_input, rate.input_percent) +
           to_nano(MIN(output, MAX_TOKENS_COUNTED) * prices->output, rate.output_percent);
}

int64_t price_affordable(const Prices *prices, int64_t input, int64_t wanted, int64_t amount)
{
    if (price_bound(prices, input, wanted) <= amount)
        return wanted;
    const int64_t left = amount - price_bound(prices, input, 0);
    const int64_t at_base_rate = left * 100 / rate_for(prices, input).output_percent;
    return left > 0 ? at_base_rate * PICO_PER_NANO / prices->output : 0;
}

char *money_format(int64_t amount)
{
    enum { NANO_PER_CENT = NANO_PER_USD / 100 };
    bool is_small = amount < NANO_PER_USD && amount % NANO_PER_CENT != 0;
    int digits = amount < NANO_PER_CENT ? 6 : 4;
    return g_strdup_printf("$%.*f", is_small ? digits : 2, (double)amount / NANO_PER_USD);
}
