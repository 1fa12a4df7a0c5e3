#pragma once

#include "common/api/operation.h"

extern const Operation worker_operations[];
