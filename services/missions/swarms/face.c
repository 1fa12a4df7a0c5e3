#include "services/missions/swarms/face.h"

const Face swarm_face = { 0 };
