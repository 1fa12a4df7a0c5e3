#include "services/missions/tasks/face.h"

const Face task_face = { 0 };
