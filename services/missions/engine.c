#include "services/missions/engine.h"

#include "common/settings.h"
#include "common/sweeper.h"
#include "services/missions/graph/command.h"
#include "services/missions/graph/step.h"
#include "services/missions/graph/sweep.h"
#include "services/missions/missions/step.h"
#include "services/missions/missions/work.h"
#include "services/missions/workers/face.h"
#include "services/missions/worktrees/close.h"

/* A step only talks to the database, whereas the others may wait for the sandbox. */
enum { MAX_STEPS = 16, MAX_AT_ONCE = 256 };

enum { IDLE_SWEEP_MS = 20 * 1000 };

static QueueServer *servers[4];

bool engine_start(GError **error G_GNUC_UNUSED)
{
    static const Sweep recovery[] = {
        { "missions", step_sweep, .every_ms = 0 },
        { "graphs", graph_sweep, .every_ms = 0 },
        { "workers", workers_sweep, .every_ms = 0 },
        { "commands", command_sweep, .every_ms = 0 },
        { 0 },
    };
    static const Sweep housekeeping[] = {
        { "idle nodes", graph_sweep_idle, .every_ms = IDLE_SWEEP_MS },
        { "worktrees", worktree_sweep, .every_ms = 0 },
        { "graphs' chats", graph_sweep_chats, .every_ms = 0 },
        { 0 },
    };
    servers[0] = queue_serve(&mission_queue, mission_work, MAX_AT_ONCE);
    servers[1] = queue_serve(&command_queue, command_work, MAX_AT_ONCE);
    servers[2] = queue_serve(&graph_queue, step_work, MAX_STEPS);
    servers[3] = queue_serve(&worktree_queue, worktree_work, MAX_STEPS);
    sweeper_start(recovery);
    sweeper_start(housekeeping);
    return true;
}

void engine_drain(void)
{
    sweeper_stop();
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++)
        queue_drain(servers[i], settings.drain_ms / (int64_t)G_N_ELEMENTS(servers));
}
