/* operations.h - What common/sandbox/sandbox.h calls. */
#pragma once

#include "common/api/operation.h"

extern const Operation sandbox_operations[];
extern const Operation coding_operations[];
extern const Operation pty_operations[];
extern const Operation relay_operations[];
extern const Operation server_operations[];
