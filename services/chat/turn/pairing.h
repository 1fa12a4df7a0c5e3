/* pairing.h - Makes sure that no request holds a call without its result, or the reverse. */
#pragma once

#include "services/chat/model/model.h"

#define OUTCOME_UNKNOWN                                                                            \
    "The call was interrupted, outcome unknown. Check what it did before you repeat it."

/* Appends the messages to out, a GArray of PromptMessage, with each call's result straight after
 * the reply that made it. A call whose run ended first gets a stand-in; a stray result is left out.
 */
void pairing_copy(const PromptMessage *messages, size_t n_messages, GArray *out);
