#include "services/missions/workers/face.h"

const Face worker_face = { 0 };
