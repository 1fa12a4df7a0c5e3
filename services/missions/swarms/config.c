#include "services/missions/swarms/config.h"

#include "services/missions/swarms/objects/handler.h"

const Shape swarm_options_shape = {
    .fields = FIELDS(
        { "width", FIELD_INTEGER, .fallback = "200", .min = 2, .max = 1000,
          .about = "How many members may be at work at once." },
        { "max_hops", FIELD_INTEGER, .fallback = "50", .min = 1, .max = 10000,
          .about = "How many messages in a row one from outside may lead to, counting itself." },
        { "max_messages", FIELD_INTEGER, .fallback = "500", .min = 1, .max = 20000,
          .about = "How many it may lead to in all." },
        { "max_timer_turns", FIELD_INTEGER, .fallback = "200", .min = 1, .max = 100000,
          .about = "It is paused once timers have caused this many turns since you last wrote." }),
};

const Shape agent_config_shape = {
    .fields = FIELDS({ "instructions", FIELD_TEXT, .optional = true, .max = 8000,
                       .about = "Its part in this swarm, added to the agent's own instructions." },
                     { "reply_to", FIELD_LINE, .optional = true, .max = 64,
                       .about = "The member that gets its answer, unless it wrote there itself." }),
};

const Shape command_config_shape = {
    .fields = FIELDS({ "data", FIELD_ANY, .optional = true, .about = "Anything that it needs." }),
};

const Shape *handler_config_shape(const char *handler)
{
    const ObjectHandler *found = handler_find(handler);
    return found ? found->config : NULL;
}
