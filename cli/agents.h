/* agents.h - Finds the agent that a person means. */
#pragma once

#include "cli/client.h"

/* Every agent that the caller may use, as a new array; having none is a WORKSPACE_ERROR. */
json_t *agents_fetch(Client *client, GError **error);

/* Looks for an id, then a name, then a name in another letter case. With no name, it takes the
 * only agent. The result is borrowed. Finding none is a WORKSPACE_ERROR, and several is
 * APP_ERROR_INVALID. */
json_t *agents_pick(const json_t *agents, const char *name, GError **error);
