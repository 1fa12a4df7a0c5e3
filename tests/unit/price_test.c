#include "common/money/price.h"

#include <glib.h>

enum { ROUNDS = 20000, MAX_PRICE = 10000 };

static void test_sums(void)
{
    const Prices prices = prices_from(2, 10, 0.5);
    const Tokens tokens = {
        .input = 1000, .cached = 600, .cache_write = 100, .output = 300, .reasoning = 250
    };
    g_assert_cmpint(price_of(&prices, tokens), ==, 300 * 2000 + 600 * 500 + 100 * 2500 + 3000000);

    const Prices no_discount = prices_from(2, 10, -1);
    g_assert_cmpint(price_of(&no_discount, (Tokens){ .input = 10, .cached = 10 }), ==, 20000);

    /* A tenth of a billionth a token is neither free nor charged as a whole one each. */
    const Prices tiny = prices_from(0.0001, 0, -1);
    g_assert_cmpint(price_of(&tiny, (Tokens){ .input = 1 }), ==, 1);
    g_assert_cmpint(price_of(&tiny, (Tokens){ .input = 1000 }), ==, 100);
}

static void test_long_prompts(void)
{
    Prices prices = prices_from(2, 10, 0.5);
    prices.long_rate = long_rate_of("openai/gpt-6.2-sol");
    g_assert_cmpint(price_of(&prices, (Tokens){ .input = 272000, .output = 100 }), ==,
                    272000 * 2000 + 100 * 10000);
    g_assert_cmpint(price_of(&prices, (Tokens){ .input = 272001, .cached = 1, .output = 100 }), ==,
                    272000 * 4000 + 1000 + 100 * 15000);
    g_assert_cmpint(long_rate_of("claude-sonnet-5-5").above, ==, 0);
}

static void test_unknown_is_not_free(void)
{
    const Prices unknown[] = { prices_from(-1, 0, 0), prices_from(0, -1, 0) };
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        g_assert_false(unknown[i].known);
    const Prices nothing = prices_from(0, 0, -1);
    const Prices only_cached = prices_from(0, 0, 1);
    const Tokens tokens = { .input = 20, .cached = 10, .output = 10 };
    g_assert_true(nothing.known);
    g_assert_cmpint(price_of(&nothing, tokens), ==, 0);
    g_assert_cmpint(price_of(&only_cached, tokens), >, 0);
}

/* Spread over the orders of magnitude, with 0 and the largest among them. */
static int64_t any_up_to(int64_t most)
{
    int halvings = g_test_rand_int_range(0, 40);
    return halvings == 0 ? most : (int64_t)(g_test_rand_double() * (double)(most >> halvings));
}

static double any_price(void)
{
    return (double)any_up_to((int64_t)MAX_PRICE * 1000000) / 1e6;
}

static Prices any_prices(void)
{
    const char *models[] = { "plain", "gpt-5.5", "claude-haiku-5-5" };
    Prices prices = prices_from(any_price(), any_price(), g_test_rand_bit() ? any_price() : -1);
    prices.long_rate = long_rate_of(models[g_test_rand_int_range(0, G_N_ELEMENTS(models))]);
    return prices;
}

static int64_t any_claim(void)
{
    const int64_t absurd[] = { G_MININT64, -1, G_MAXINT64 };
    int pick = g_test_rand_int_range(0, 20);
    return pick < (int)G_N_ELEMENTS(absurd) ? absurd[pick] : any_up_to(MAX_TOKENS_COUNTED);
}

static void test_bound_holds(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const Prices prices = any_prices();
        const Tokens claimed = { any_claim(), any_claim(), any_claim(),
                                 any_claim(), any_claim(), .billed = 0 };
        const Tokens tokens = tokens_checked(claimed);
        g_assert_cmpint(tokens.cached + tokens.cache_write, <=, tokens.input);
        g_assert_cmpint(tokens.reasoning, <=, tokens.output);

        int64_t price = price_of(&prices, claimed);
        g_assert_cmpint(price, >=, 0);
        g_assert_cmpint(price, <=, price_bound(&prices, tokens.input, tokens.output));
    }
}

static void test_affordable_is_the_most_that_fits(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const Prices prices = any_prices();
        int64_t input = any_up_to(MAX_TOKENS_COUNTED);
        int64_t wanted = any_up_to(MAX_TOKENS_COUNTED);
        int64_t amount = any_up_to(2 * price_bound(&prices, input, wanted));

        int64_t output = price_affordable(&prices, input, wanted, amount);
        g_assert_cmpint(output, >=, 0);
        g_assert_cmpint(output, <=, wanted);
        if (output > 0)
            g_assert_cmpint(price_bound(&prices, input, output), <=, amount);
        if (output < wanted)
            g_assert_cmpint(price_bound(&prices, input, output + 1), >, amount);
    }
}

static void test_format(void)
{
    static const struct {
        int64_t amount;
        const char *text;
    } cases[] = {
        { 0, "$0.00" },          { 2000, "$0.000002" },     { 10000000, "$0.01" },
        { 12300000, "$0.0123" }, { 12500000000, "$12.50" }, { 1234567890, "$1.23" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = money_format(cases[i].amount);
        g_assert_cmpstr(text, ==, cases[i].text);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/price/each-token-is-priced-once", test_sums);
    g_test_add_func("/price/long-prompts-cost-more", test_long_prompts);
    g_test_add_func("/price/unknown-is-not-free", test_unknown_is_not_free);
    g_test_add_func("/price/no-count-exceeds-its-bound", test_bound_holds);
    g_test_add_func("/price/affordable-is-the-most-that-fits",
                    test_affordable_is_the_most_that_fits);
    g_test_add_func("/price/format", test_format);
    return g_test_run();
}
