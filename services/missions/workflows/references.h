/* references.h - Checks that what a plan's steps refer to can be there when they run. */
#pragma once

#include "common/json.h"

/* The names that are not steps', up to a NULL. */
extern const char *const built_in_references[];

/* On failure, place is the id of the step at fault, borrowed from steps. */
bool references_check(const json_t *steps, const char **place, GError **error);
