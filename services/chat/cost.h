/* cost.h - How many tokens a model call takes: roughly, at most, and in the end. No I/O. */
#pragma once

#include "common/money/price.h"
#include "services/chat/model/model.h"

enum { BYTES_PER_TOKEN = 4, TOKENS_PER_TOOL = 120 };

/* Roughly how many tokens these take. */
int64_t cost_estimate_text(const char *text);
int64_t cost_estimate_message(const PromptMessage *message);
int64_t cost_estimate_prompt(const Prompt *prompt);

/* What else is known about a prompt and its model. Any may be 0. */
typedef struct {
    int64_t tool_bytes;    /* of all its tools, as JSON */
    int64_t counted_input; /* by the provider, for the start of it */
    int64_t context_tokens;
    int64_t model_max_output;
} PromptLimits;

/* No provider should count more input than this. */
int64_t cost_most_input(const Prompt *prompt, const PromptLimits *limits);

/* What a PDF's pages may add to a token for each of its bytes, which compression makes few. */
int64_t cost_most_for_pages(const char *pdf, size_t length);

/* A prompt's own output limit or, where that is 0 and since a cap needs one, a generous one that
 * the model takes. */
int64_t cost_most_output(int64_t max_output, int64_t likely_input, const PromptLimits *limits);

/* Of a request that another program wrote. */
typedef struct {
    int64_t bytes;
    int64_t image_bytes; /* among them */
    int64_t pdf_bytes;   /* likewise */
    int64_t n_files;     /* images and PDFs */
    int64_t page_tokens; /* by cost_most_for_pages() */
} RequestSize;

int64_t cost_estimate_request(const RequestSize *size);
int64_t cost_most_request(const RequestSize *size, int64_t context_tokens);

Tokens cost_tokens_reported(const Usage *usage);

/* The provider's counts or, where a call that reached it has none or broke off, an estimate. */
Tokens cost_tokens_used(const Prompt *prompt, const Reply *reply, bool whole, bool *estimated);
