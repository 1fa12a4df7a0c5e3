/* plan.h - Checks a workflow's definition against an allowlist, and makes its plan. It is pure.
 *
 * A plan is {name, description, steps, agents}. agents maps each agent's name, or "" for the run's,
 * to a step that needs it. steps maps each id to its step, in the order of writing, from the
 * sequence "" that holds the rest. A step has its id, kind, parent and `next` sibling, and then:
 *
 *   turn      text, agent, check, attempts
 *   approval  text, goes_on (if it is rejected)
 *   sequence  steps
 *   parallel  steps
 *   branch    test, steps, else
 *   repeat    test (if any), steps, max, goes_on (if it is exhausted)
 *   for_each  items or of, steps, width
 *
 * where steps and else are lists of ids, and a test is {of, comparison, text}.
 */
#pragma once

#include "services/missions/workflows/text.h"

enum {
    MAX_DEFINITION_CHARS = 50000,
    MAX_WRITTEN_STEPS = 100,
    MAX_NESTING = 5,
    MAX_ROUNDS = 50,
    MAX_RUN_STEPS = 500,
};

/* Returns a new reference, or NULL with APP_ERROR_INVALID, naming the step and the cause. */
json_t *plan_compile(const char *definition, GError **error);

/* What people are shown of each step: a new list of {id, kind, parent, in_else, summary, check}. */
json_t *plan_outline(const json_t *plan);

static inline bool step_is(const json_t *step, const char *kind)
{
    return json_has_text(step, "kind", kind);
}

static inline const char *step_id_at(const json_t *step, const char *list, size_t index)
{
    return json_string_value(json_array_get(json_object_get(step, list), index));
}
