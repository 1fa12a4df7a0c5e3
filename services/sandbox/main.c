/* covey-sandbox - Runs agents' commands, each confined to one folder. */
#include "common/service.h"
#include "services/sandbox/command/cell.h"
#include "services/sandbox/jobs.h"
#include "services/sandbox/operations.h"

int main(int argc, char **argv)
{
    static const Operation *const operations[] = { sandbox_operations, server_operations,
                                                   pty_operations,     coding_operations,
                                                   relay_operations,   NULL };
    const Service service = {
        .name = "sandbox",
        .operations = operations,
        .isolated = true,
        .start = cell_prepare,
        .drain = jobs_drain,
    };
    return service_run(&service, argc, argv);
}
