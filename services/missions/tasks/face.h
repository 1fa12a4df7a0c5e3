#pragma once

#include "services/missions/graph/face.h"

extern const Face task_face;
