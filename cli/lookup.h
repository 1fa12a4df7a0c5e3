/* lookup.h - Finds the record that a person means. A noun is plural, as in /api/agents. */
#pragma once

#include "cli/client.h"

/* Every such record that the caller may see, as a new array. */
json_t *lookup_all(Client *client, const char *noun, GError **error);

/* Every agent that the caller may use, as a new array; having none is a WORKSPACE_ERROR. */
json_t *lookup_agents(Client *client, GError **error);

/* Looks for an id or an email, and then for a name, a title or a budget's subject in any letter
 * case. With no name, it takes the only record. The result is borrowed. Finding none is a
 * WORKSPACE_ERROR, and several is APP_ERROR_INVALID. */
json_t *lookup_pick(const json_t *records, const char *noun, const char *name, GError **error);

/* The id of the record with this name, as a new string. An id is returned as it is. */
char *lookup_id(Client *client, const char *noun, const char *name, GError **error);
