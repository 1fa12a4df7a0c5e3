#include "services/chat/turn/cost.h"

enum { TOKENS_PER_FILE = 1500, TOKENS_PER_CALL = 10, MAX_TOKENS = 100 * 1000 * 1000 };

/* Anthropic, the one provider that counts cache writes, charges this much more for them. */
#define CACHE_WRITE_FACTOR 1.25

static int64_t estimate_tokens(size_t bytes)
{
    return (int64_t)(bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN;
}

int64_t cost_estimate_text(const char *text)
{
    return estimate_tokens(strlen(text));
}

static int64_t estimate_calls(const json_t *calls)
{
    int64_t tokens = 0;
    for (size_t i = 0; i < json_array_size(calls); i++)
        tokens += TOKENS_PER_CALL +
                  cost_estimate_text(json_get_text(json_array_get(calls, i), "arguments"));
    return tokens;
}

int64_t cost_estimate_message(const PromptMessage *message)
{
    return cost_estimate_text(message->text) + estimate_calls(message->tool_calls) +
           (int64_t)message->n_files * TOKENS_PER_FILE;
}

static int64_t estimate_input(const Prompt *prompt)
{
    int64_t tokens =
        cost_estimate_text(prompt->system) + (int64_t)prompt->n_tools * TOKENS_PER_TOOL;
    for (size_t i = 0; i < prompt->n_messages; i++)
        tokens += cost_estimate_message(&prompt->messages[i]);
    return tokens;
}

/* Counts come from outside, so they are held to what could be true. */
static Usage usage_of(const Prompt *prompt, const Reply *reply)
{
    Usage usage = reply->usage;
    int64_t written = estimate_tokens(reply->text->len + reply->reasoning->len) +
                      estimate_calls(reply->tool_calls);
    if (!usage.reported && written > 0) {
        usage.input_tokens = estimate_input(prompt);
        usage.output_tokens = written;
    }
    usage.input_tokens = CLAMP(usage.input_tokens, 0, MAX_TOKENS);
    usage.output_tokens = CLAMP(usage.output_tokens, 0, MAX_TOKENS);
    usage.cached_tokens = CLAMP(usage.cached_tokens, 0, usage.input_tokens);
    usage.cache_write_tokens =
        CLAMP(usage.cache_write_tokens, 0, usage.input_tokens - usage.cached_tokens);
    return usage;
}

Spend cost_of_call(const Candidate *candidate, const Prompt *prompt, const Reply *reply)
{
    const Usage usage = usage_of(prompt, reply);
    Spend spend = { .input_tokens = usage.input_tokens, .output_tokens = usage.output_tokens };
    if (candidate->input_price < 0 || candidate->output_price < 0) {
        spend.unpriced = usage.input_tokens + usage.output_tokens > 0;
        return spend;
    }

    int64_t plain = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens;
    double micro_usd =
        (double)plain * candidate->input_price +
        (double)usage.cache_write_tokens * candidate->input_price * CACHE_WRITE_FACTOR +
        (double)usage.cached_tokens * candidate->cached_price +
        (double)usage.output_tokens * candidate->output_price;
    spend.nano_usd = (int64_t)(micro_usd * 1000 + 0.5);
    return spend;
}
