/* pull.h - Shows the progress of a model's download. */
#pragma once

#include "cli/client.h"

/* Follows a pull's record to its end, and fails if the pull does. */
bool pull_follow(Client *client, const json_t *pull, GError **error);
