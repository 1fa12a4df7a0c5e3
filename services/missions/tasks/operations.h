/* operations.h - The API of boards and tasks. */
#pragma once

#include "common/api/operation.h"

extern const Operation board_operations[];
extern const Operation task_operations[];
