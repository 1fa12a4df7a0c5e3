/* operations.h - The scheduler's operations, each table in the file of its subject. */
#pragma once

#include "common/api/operation.h"

extern const Operation heartbeat_operations[];
extern const Operation queue_operations[];
extern const Operation schedule_operations[];
extern const Operation schedule_control_operations[];
extern const Operation schedule_preview_operations[];
extern const Operation stop_operations[];
extern const Operation retention_operations[];
