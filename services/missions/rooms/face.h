#pragma once

#include "services/missions/graph/face.h"

extern const Face room_face;
