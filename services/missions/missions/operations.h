/* operations.h - The missions service's operations, each table in the file of its subject. */
#pragma once

#include "common/api/operation.h"

extern const Operation mission_operations[];
extern const Operation log_operations[];
extern const Operation template_operations[];

/* Whether the mission in the path is the caller's. */
bool mission_check_owner(Request *request, GError **error);

/* {usd, tokens, turns, seconds}, each optional. */
extern const Shape caps_shape;
