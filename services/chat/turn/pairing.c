#include "services/chat/turn/pairing.h"

/* Results are stored in the order of their calls. Returns how many of them were used. */
static size_t add_results(const json_t *calls, const PromptMessage *following, size_t n_following,
                          GArray *out)
{
    size_t n_used = 0;
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const char *id = json_get_text(json_array_get(calls, i), "id");
        PromptMessage result = {
            .role = PROMPT_TOOL, .text = OUTCOME_UNKNOWN, .call_id = id, .is_error = true
        };
        if (n_used < n_following && g_strcmp0(following[n_used].call_id, id) == 0)
            result = following[n_used++];
        g_array_append_val(out, result);
    }
    return n_used;
}

void pairing_copy(const PromptMessage *messages, size_t n_messages, GArray *out)
{
    for (size_t i = 0; i < n_messages;) {
        const PromptMessage *message = &messages[i++];
        if (message->role == PROMPT_TOOL)
            continue;
        g_array_append_vals(out, message, 1);
        i += add_results(message->tool_calls, messages + i, n_messages - i, out);
    }
}
