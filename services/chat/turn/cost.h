/* cost.h - What a model call used, in tokens and money. */
#pragma once

#include "services/chat/turn/lineup.h"

/* Uses the provider's counts. Where it gave none for a call that wrote something, estimates. */
Spend cost_of_call(const Candidate *candidate, const Prompt *prompt, const Reply *reply);
