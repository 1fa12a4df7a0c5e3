#include "services/missions/rooms/face.h"

const Face room_face = { 0 };
