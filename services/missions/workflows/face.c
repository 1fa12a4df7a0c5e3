#include "services/missions/workflows/face.h"

const Face workflow_face = { 0 };
