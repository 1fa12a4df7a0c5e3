/* operations.h - The missions service's operations, each table in the file of its subject. */
#pragma once

#include "common/api/operation.h"

extern const Operation mission_operations[];
extern const Operation log_operations[];
extern const Operation template_operations[];

/* {usd, tokens, turns, seconds}, each optional. */
extern const Shape caps_shape;
