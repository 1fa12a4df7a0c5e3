/* steps.h - Finds the steps of a plan that is written in Markdown. Any thread may call. */
#pragma once

#include "common/json.h"

enum { MAX_PLAN_KIB = 256, MAX_PLAN_STEPS = 200 };

#define PLAN_SPLITS "auto items headings"

/* Returns a new array of {id, title, description, done}, which is never empty. An id stays the same
 * while the step's title does. split is one of PLAN_SPLITS. */
json_t *steps_find(const char *written, const char *split, GError **error);
