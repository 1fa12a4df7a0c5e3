/* config.h - All that may be set on a swarm and its members. The gate allows nothing else. */
#pragma once

#include "common/api/shape.h"

enum { MAX_TIMER_SECONDS = 30 * 24 * 60 * 60 };

extern const Shape swarm_options_shape;
extern const Shape agent_config_shape;
extern const Shape command_config_shape;

/* NULL if there is no such built-in object. */
const Shape *handler_config_shape(const char *handler);
