#include "services/chat/cost.h"

#include "services/chat/pdf_pages.h"

#include <math.h>

enum { TOKENS_PER_FILE = 1500, TOKENS_PER_CALL = 10 };

/* Upper bounds. A token is at least a byte, and a provider adds some of its own around each part.
 * The most that an image is known to count as is 48,169, by OpenAI's gpt-4o-mini. */
enum { MOST_PER_PART = 16, MOST_TO_OFFER_TOOLS = 600, MOST_PER_IMAGE = 50000 };

/* A PDF's page counts as its text and as an image. No prompt can pass its model's window. */
enum { MOST_PER_PAGE = 8000, LARGEST_WINDOW = 1050000 };

/* Output limits for a prompt that has none: if the model's own is known, and if it is not. */
enum { GENEROUS_OUTPUT = 32000, SAFE_OUTPUT = 8192, SMALLEST_OUTPUT = 16 };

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

int64_t cost_estimate_prompt(const Prompt *prompt)
{
    int64_t tokens =
        cost_estimate_text(prompt->system) + (int64_t)prompt->n_tools * TOKENS_PER_TOOL;
    for (size_t i = 0; i < prompt->n_messages; i++)
        tokens += cost_estimate_message(&prompt->messages[i]);
    return tokens;
}

static int64_t most_for_text(const char *text)
{
    return text ? MOST_PER_PART + (int64_t)strlen(text) : 0;
}

int64_t cost_most_for_pages(const char *pdf, size_t length)
{
    const int64_t n_pages = pdf_most_pages(pdf, length);
    return n_pages > 0 ? MIN(n_pages * MOST_PER_PAGE, LARGEST_WINDOW) : LARGEST_WINDOW;
}

static int64_t most_for_file(const PromptFile *file, int64_t context_tokens)
{
    if (g_str_has_prefix(file->media_type, "image/"))
        return MOST_PER_IMAGE;

    size_t size = 0;
    const char *bytes = g_bytes_get_data(file->bytes, &size);
    const int64_t most = (int64_t)size + cost_most_for_pages(bytes ?: "", size);
    return MOST_PER_IMAGE + (context_tokens > 0 ? MIN(most, context_tokens) : most);
}

static int64_t most_for_message(const PromptMessage *message, int64_t context_tokens)
{
    int64_t tokens = most_for_text(message->text) + most_for_text(message->replay) +
                     most_for_text(message->call_id);
    for (size_t i = 0; i < json_array_size(message->tool_calls); i++) {
        const json_t *call = json_array_get(message->tool_calls, i);
        tokens += most_for_text(json_get_text(call, "id")) +
                  most_for_text(json_get_text(call, "name")) +
                  most_for_text(json_get_text(call, "arguments"));
    }
    for (size_t i = 0; i < message->n_files; i++)
        tokens += most_for_file(&message->files[i], context_tokens);
    return tokens;
}

int64_t cost_most_input(const Prompt *prompt, const PromptLimits *limits)
{
    int64_t tokens = most_for_text(prompt->system);
    if (prompt->n_tools > 0)
        tokens += MOST_TO_OFFER_TOOLS + limits->tool_bytes;
    for (size_t i = 0; i < prompt->n_messages; i++)
        tokens += most_for_message(&prompt->messages[i], limits->context_tokens);

    /* Some servers add a long prompt of their own, which shows only in what they count. */
    return limits->counted_input > tokens ? limits->counted_input + tokens : tokens;
}

int64_t cost_estimate_request(const RequestSize *size)
{
    return estimate_tokens((size_t)MAX(size->bytes - size->image_bytes, 0)) +
           size->n_files * TOKENS_PER_FILE;
}

/* JSON's own marks make up for the tokens that a provider adds around each part. */
int64_t cost_most_request(const RequestSize *size, int64_t context_tokens)
{
    const int64_t pdfs = size->pdf_bytes + MIN(size->page_tokens, LARGEST_WINDOW);
    return MAX(size->bytes - size->image_bytes - size->pdf_bytes, 0) + MOST_TO_OFFER_TOOLS +
           size->n_files * MOST_PER_IMAGE + (context_tokens > 0 ? MIN(pdfs, context_tokens) : pdfs);
}

int64_t cost_most_output(int64_t max_output, int64_t likely_input, const PromptLimits *limits)
{
    if (max_output > 0)
        return MAX(max_output, SMALLEST_OUTPUT); /* which some formats insist on */

    int64_t most =
        limits->model_max_output > 0 ? MIN(limits->model_max_output, GENEROUS_OUTPUT) : SAFE_OUTPUT;
    /* Some servers refuse a limit that does not fit beside the prompt, and history is summarised
     * only once it fills four fifths of the window. */
    if (limits->context_tokens > 0) {
        int64_t room = limits->context_tokens - MAX(likely_input, limits->counted_input);
        most = MIN(most, MAX(room / 2, limits->context_tokens / 10));
    }
    return MAX(most, SMALLEST_OUTPUT);
}

Tokens cost_tokens_reported(const Usage *usage)
{
    return (Tokens){
        .input = usage->input_tokens,
        .cached = usage->cached_tokens,
        .cache_write = usage->cache_write_tokens,
        .output = usage->output_tokens,
        .reasoning = usage->reasoning_tokens,
        .billed = llround(CLAMP(usage->billed_usd, 0, G_MAXINT) * NANO_PER_USD),
    };
}

Tokens cost_tokens_used(const Prompt *prompt, const Reply *reply, bool whole, bool *estimated)
{
    const Usage *usage = &reply->usage;
    Tokens tokens = cost_tokens_reported(usage);
    int64_t thought = estimate_tokens(reply->reasoning->len);
    int64_t written =
        estimate_tokens(reply->text->len) + thought + estimate_calls(reply->tool_calls);
    if (prompt->max_output_tokens > 0)
        written = MIN(written, prompt->max_output_tokens);

    const bool counts_lag = usage->is_early || written > tokens.output;
    *estimated = usage->reported ? !whole && counts_lag : whole || reply->billable;
    if (*estimated) {
        tokens.input = usage->reported ? tokens.input : cost_estimate_prompt(prompt);
        tokens.output = MAX(tokens.output, written);
        tokens.reasoning = thought;
    }
    return tokens;
}
