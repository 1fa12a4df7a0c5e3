/* workspace.h - Prints answers about a project's files that would read badly as records. A diff
 * and a terminal's output come as the texts that they are, so that they can be piped. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Fails if the answer tells of a failure, or is not all that was asked for. */
typedef bool (*WorkspacePrinter)(const json_t *answer, GError **error);

/* For a command such as "git diff". NULL if it has no printer of its own. */
WorkspacePrinter workspace_printer(const char *command);
