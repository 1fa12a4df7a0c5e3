#include "services/chat/tools/swarm_msg.h"

#include "common/swarm/post.h"
#include "common/text.h"
#include "services/chat/swarm/send.h"

/* A wait ends this long before its command would, which can then act on the timeout. */
enum { GRACE_MS = 2000 };

static json_t *saying(const char *text)
{
    return json_pack("{s:s}", "text", text);
}

static json_t *list_targets(const ToolCall *call, GError **error)
{
    json_auto_t *names = swarm_list(call->db, call->run->id.text, error);
    if (!names)
        return NULL;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(names); i++)
        g_string_append_printf(lines, "%s%s", i > 0 ? "\n" : "",
                               json_string_value(json_array_get(names, i)));
    return saying(lines->str);
}

static json_t *send_to(const ToolCall *call, const char *to, const char *text, GError **error)
{
    return swarm_send(call->db, call->run->id.text, to, text, error) ? saying("Sent.") : NULL;
}

static json_t *ask_object(const SwarmCommand *command, const char *to, const char *text,
                          GError **error)
{
    const ToolCall *call = command->call;
    int64_t left_ms = time_left_ms(command->deadline);
    left_ms -= MIN(left_ms / 2, GRACE_MS);
    const SwarmQuestion question = { to, text, MIN(SWARM_ASK_MS, left_ms), call->cancel };
    int64_t deadline = time_after_ms(question.timeout_ms);
    g_autoptr(GError) cause = NULL;
    g_autofree char *reply = swarm_ask(call->db, call->run->id.text, &question, &cause);
    if (reply)
        return saying(reply);
    if (error_is(cause, APP_ERROR_UNAVAILABLE) && time_left_ms(deadline) <= 0)
        return json_pack("{s:b}", "timeout", true);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

json_t *swarm_msg_answer(const json_t *question, void *answerer, GError **error)
{
    const SwarmCommand *command = answerer;
    const char *to = json_get_text(question, "to");
    const char *text = json_get_text(question, "text");

    if (json_has_text(question, "swarm", "list"))
        return list_targets(command->call, error);
    if (text_is_blank(text))
        return fail_null(error, APP_ERROR_INVALID, "The message is empty.");
    if (json_has_text(question, "swarm", "broadcast"))
        return send_to(command->call, EVERYONE, text, error);
    if (to && json_has_text(question, "swarm", "send"))
        return send_to(command->call, to, text, error);
    if (to && json_has_text(question, "swarm", "ask"))
        return ask_object(command, to, text, error);
    return fail_null(error, APP_ERROR_INVALID, "swarm-msg asks no such question.");
}
