/* swarm.c - The tool with which a swarm's agent writes to other members. */
#include "services/chat/swarm/send.h"
#include "services/chat/tools/tables.h"

static bool send_message(const ToolCall *call, ToolResult *result, GError **error)
{
    const char *to = tool_text(call, "to");
    const char *text = tool_text(call, "text");
    if (!json_get_bool(call->arguments, "wait")) {
        if (!swarm_send(call->db, call->run->id.text, to, text, error))
            return false;
        g_string_append(result->text, "Sent. Any answer will come as a later message.");
        return true;
    }

    const SwarmQuestion question = { to, text, MIN(SWARM_ASK_MS, call->max_ms), call->cancel };
    g_autofree char *reply = swarm_ask(call->db, call->run->id.text, &question, error);
    if (reply)
        g_string_append(result->text, *reply ? reply : "It made no reply.");
    return reply != NULL;
}

const Tool swarm_tools[] = {
    {
        .name = "swarm_send",
        .description = "Send a message to another member of this swarm.",
        .input = SHAPE({ "to", FIELD_LINE, .max = 64, .about = "Its name, or all." },
                       { "text", FIELD_TEXT, .min = 1 },
                       { "wait", FIELD_BOOLEAN, .optional = true,
                         .about = "For an object, not an agent: get its reply now." }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_face = "swarm",
        .run = send_message,
    },
    { 0 },
};
