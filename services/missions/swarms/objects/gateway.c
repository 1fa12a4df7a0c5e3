/* gateway.c - The way out to people. Its state is the last thing that it passed on. */
#include "services/missions/swarms/objects/handler.h"

static json_t *pass_on(const json_t *input)
{
    if (!json_has_text(input, "type", "message"))
        return json_object();
    const char *text = json_get_text(input, "text");
    return json_pack("{s:s, s:{s:s?, s:s}}", "tell", text, "state", "from",
                     json_get_text(input, "from"), "text", text);
}

const ObjectHandler gateway_handler = { "gateway", &empty_shape, pass_on };
