/* covey-missions - Carries on missions, and the graphs of work behind workers, tasks, swarms, rooms
 * and workflows. Any number of copies may run. */
#include "common/service.h"
#include "services/missions/engine.h"
#include "services/missions/missions/operations.h"
#include "services/missions/plans/operations.h"
#include "services/missions/rooms/operations.h"
#include "services/missions/swarms/messages.h"
#include "services/missions/swarms/operations.h"
#include "services/missions/tasks/operations.h"
#include "services/missions/waves/record.h"
#include "services/missions/workers/operations.h"
#include "services/missions/workflows/operations.h"
#include "services/missions/worktrees/operations.h"

int main(int argc, char **argv)
{
    static const Operation *const operations[] = {
        mission_operations,
        log_operations,
        template_operations,
        wave_operations,
        board_operations,
        task_operations,
        worktree_operations,
        plan_operations,
        worker_operations,
        swarm_operations,
        overlay_operations,
        swarm_message_operations,
        workflow_operations,
        workflow_template_operations,
        workflow_run_operations,
        workflow_approval_operations,
        room_operations,
        room_message_operations,
        NULL,
    };
    const Service service = {
        .name = "missions",
        .operations = operations,
        .start = engine_start,
        .drain = engine_drain,
    };
    return service_run(&service, argc, argv);
}
