#include "services/chat/model/model.h"

Reply *reply_new(void)
{
    Reply *reply = g_new0(Reply, 1);
    reply->text = g_string_new(NULL);
    reply->reasoning = g_string_new(NULL);
    reply->tool_calls = json_array();
    return reply;
}

void reply_free(Reply *reply)
{
    if (!reply)
        return;
    g_string_free(reply->text, true);
    g_string_free(reply->reasoning, true);
    json_decref(reply->tool_calls);
    json_decref(reply->replay);
    g_free(reply);
}
