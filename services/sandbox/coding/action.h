/* action.h - One of a coding agent's tool calls, in the form of one of Covey's own.
 *
 * An action is ACP's ToolCall, with all its updates so far. Any part of it may be missing or of the
 * wrong type. What is returned is new.
 */
#pragma once

#include "common/json.h"

void action_update(json_t *action, const json_t *update);

/* A plan, as an action that is done. */
json_t *action_from_plan(const json_t *plan);

/* Whether enough is known to show it. Some agents send its input only in an update. */
bool action_is_ripe(const json_t *action);
bool action_is_done(const json_t *action);

/* Whether it is of a kind that changes files. */
bool action_writes(const json_t *action);

/* Static text: coding_ and its kind, or write_todos for a plan. */
const char *action_name(const json_t *action);

/* What it is given. With shows_changes, also what it says that it will change. */
json_t *action_arguments(const json_t *action, bool shows_changes);

/* {text, is_error, details, writes} */
json_t *action_result(const json_t *action);
