/* runs.c - Operations on one run. */
#include "services/chat/chats/records.h"
#include "services/chat/operations.h"

static json_t *get_run(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " RUN_COLUMNS " FROM runs r WHERE r.owner_id = $1 AND r.id = $2",
                           DB_ARGS(request->user.text, request->id.text), "run", error);
}

static json_t *cancel_run(Request *request, GError **error)
{
    if (!run_cancel(request->db, request->user.text, request->id.text, error))
        return NULL;
    return get_run(request, error);
}

static json_t *retry_run(Request *request, GError **error)
{
    RunTicket ticket;
    if (!run_retry(request->db, request->user.text, request->id.text, &ticket, error))
        return NULL;
    return ticket_record(&ticket);
}

const Operation run_operations[] = {
    { "GET", "/api/runs/{id}", "runs get", ACCESS_VIEWER, get_run, "Show how a run stands",
      .output = &run_shape },
    { "POST", "/api/runs/{id}/cancel", "runs cancel", ACCESS_MEMBER, cancel_run,
      "Stop a run, or take a message out of the queue", .output = &run_shape, .transaction = true },
    { "POST", "/api/runs/{id}/retry", "runs retry", ACCESS_MEMBER, retry_run,
      "Send a failed or cancelled run's message again", .output = &ticket_shape, .status = 202,
      .transaction = true },
    { 0 },
};
