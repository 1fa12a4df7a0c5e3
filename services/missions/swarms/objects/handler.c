#include "services/missions/swarms/objects/handler.h"

const ObjectHandler *handler_find(const char *name)
{
    static const ObjectHandler *const handlers[] = {
        &metrics_handler,
        &tick_handler,
        &gateway_handler,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
        if (g_strcmp0(handlers[i]->name, name) == 0)
            return handlers[i];
    return NULL;
}
