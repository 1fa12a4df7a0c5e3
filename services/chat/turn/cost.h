/* cost.h - What a model call used, in tokens and money. */
#pragma once

#include "services/chat/turn/lineup.h"

enum { BYTES_PER_TOKEN = 4, TOKENS_PER_TOOL = 120 };

/* Roughly how many tokens these take. */
int64_t cost_estimate_text(const char *text);
int64_t cost_estimate_message(const PromptMessage *message);

/* Uses the provider's counts. Where it gave none for a call that wrote something, estimates. */
Spend cost_of_call(const Candidate *candidate, const Prompt *prompt, const Reply *reply);
