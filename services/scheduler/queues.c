/* queues.c - Shows admins how much work is waiting. */
#include "common/queues.h"
#include "common/api/page.h"
#include "services/scheduler/operations.h"

static json_t *list_queues(Request *request, GError **error)
{
    json_t *queues = queues_count(request->db, error);
    return queues ? page_whole(queues) : NULL;
}

const Operation queue_operations[] = {
    { "GET", "/api/queues", "queues list", ACCESS_ADMIN, list_queues,
      "Count the work that is waiting and running", .output = &queue_shape, .list = true },
    { 0 },
};
