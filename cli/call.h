/* call.h - Runs any operation of the API as a command. */
#pragma once

#include "cli/spec.h"

bool call_operation(const Command *command, const Args *args, GError **error);

/* The operation's path and query for these arguments, as a new string, or NULL. */
char *call_target(const Operation *operation, const Args *args, GError **error);
