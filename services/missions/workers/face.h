#pragma once

#include "services/missions/graph/face.h"

extern const Face worker_face;
