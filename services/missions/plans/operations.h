/* operations.h - The API that turns plans into tasks. */
#pragma once

#include "common/api/operation.h"

extern const Operation plan_operations[];
