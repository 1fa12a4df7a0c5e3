/* covey-scheduler - Does what is due by the clock. Any number of copies may run. */
#include "common/service.h"
#include "common/sweeper.h"
#include "services/scheduler/clock.h"
#include "services/scheduler/heartbeats/beats.h"
#include "services/scheduler/operations.h"
#include "services/scheduler/schedules/due.h"
#include "services/scheduler/schedules/outcomes.h"
#include "services/scheduler/sweeps.h"

static bool start(GError **error)
{
    static const ClockSource *const sources[] = { &schedule_source, &outcome_source,
                                                  &heartbeat_source, NULL };
    clock_start(sources);
    return sweeps_start(error);
}

static void drain(void)
{
    clock_stop();
    sweeper_stop();
}

int main(int argc, char **argv)
{
    static const Operation *const operations[] = { heartbeat_operations,
                                                   queue_operations,
                                                   stop_operations,
                                                   retention_operations,
                                                   schedule_operations,
                                                   schedule_control_operations,
                                                   schedule_preview_operations,
                                                   NULL };
    const Service service = {
        .name = "scheduler",
        .operations = operations,
        .start = start,
        .drain = drain,
    };
    return service_run(&service, argc, argv);
}
