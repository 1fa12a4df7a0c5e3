/* price.h - What tokens cost. Amounts are whole billionths of a US dollar. No I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NANO_PER_USD 1000000000

/* More than this in one count is not believed. With it, no sum of ours can overflow. */
enum { MAX_TOKENS_COUNTED = 100 * 1000 * 1000 };

/* Some makers charge more for the whole of a call whose input is long. */
typedef struct {
    int64_t above; /* tokens of input; 0 if there is no such rule */
    int input_percent;
    int output_percent;
} LongRate;

/* In trillionths of a dollar a token, since a cheap model's are fractions of a billionth. */
typedef struct {
    bool known;
    int64_t input;
    int64_t cached;
    int64_t cache_write;
    int64_t output;
    LongRate long_rate;
} Prices;

typedef struct {
    int64_t input; /* includes the next two */
    int64_t cached;
    int64_t cache_write;
    int64_t output; /* includes the next, which costs the same */
    int64_t reasoning;
    int64_t billed; /* the amount that the provider says they cost; 0 if it does not */
} Tokens;

/* From dollars for a million tokens, where a negative number is unknown. */
Prices prices_from(double input, double output, double cached);

/* By the model's name, whoever sells it. */
LongRate long_rate_of(const char *model);

/* Counts come from outside, so this holds them to what could be true. */
Tokens tokens_checked(Tokens tokens);

/* Rounded up, and no less than what was billed. */
int64_t price_of(const Prices *prices, Tokens tokens);

/* True if they cost something, and nobody knows how much. */
static inline bool price_is_unknown(const Prices *prices, Tokens tokens)
{
    return !prices->known && tokens.billed == 0 && tokens.input + tokens.output > 0;
}

/* The most that a call of this size can cost, however its input turns out to be cached. */
int64_t price_bound(const Prices *prices, int64_t input, int64_t output);

/* How many of the wanted output tokens keep that bound within the amount. */
int64_t price_affordable(const Prices *prices, int64_t input, int64_t wanted, int64_t amount);

/* "$12.50", with more digits only where they matter. Caller frees. */
char *money_format(int64_t amount);
