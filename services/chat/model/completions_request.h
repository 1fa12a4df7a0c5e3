/* completions_request.h - Writes the requests of Chat Completions; see Wire in wire.h. */
#pragma once

#include "services/chat/model/composer.h"

/* Reply.replay is members of the assistant's message, and under this name an array with the
 * extra_content of each call, or null. */
#define REPLAY_CALL_EXTRAS "call_extras"

json_t *completions_describe_tool(const PromptTool *tool);
json_t *completions_compose(Composer *composer);
