/* faces.c - The kinds of graph. */
#include "services/missions/rooms/face.h"
#include "services/missions/swarms/face.h"
#include "services/missions/tasks/face.h"
#include "services/missions/workers/face.h"
#include "services/missions/workflows/face.h"

const Face *face_of(const Graph *graph)
{
    static const Face *const faces[] = {
        [ORIGIN_WORKER] = &worker_face,     [ORIGIN_TASK] = &task_face,
        [ORIGIN_SWARM] = &swarm_face,       [ORIGIN_ROOM] = &room_face,
        [ORIGIN_WORKFLOW] = &workflow_face,
    };
    return faces[graph->face];
}
