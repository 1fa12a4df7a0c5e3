/* queues.h - Shows admins how much work is waiting. */
#pragma once

#include "common/api/operation.h"

extern const Operation queue_operations[];
