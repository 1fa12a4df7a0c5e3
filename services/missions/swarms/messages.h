#pragma once

#include "common/api/operation.h"

extern const Operation swarm_message_operations[];
