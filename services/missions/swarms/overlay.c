/* overlay.c - Operations that change a running swarm, and on the log of those changes. */
#include "common/api/page.h"
#include "services/missions/swarms/declaration.h"
#include "services/missions/swarms/operations.h"
#include "services/missions/swarms/store.h"

static const Shape entry_shape = {
    .name = "SwarmLogEntry",
    .columns = "seq op payload created_at",
    .fields =
        FIELDS({ "seq", FIELD_INTEGER, .about = "Its place, from 1." }, OP_FIELDS, CREATED_FIELD),
};

static const Shape seq_input = {
    .fields = FIELDS({ "seq", FIELD_INTEGER, .optional = true,
                       .about = "The last operation to take in; by default, the latest." }),
};

static json_t *apply(Request *request, const json_t *ops, GError **error)
{
    Graph graph;
    return swarm_lock(request, &graph, error) && swarm_apply(&graph, ops, error)
               ? swarm_fetch(request, graph.id.text, error)
               : NULL;
}

static json_t *overlay_swarm(Request *request, GError **error)
{
    return apply(request, json_object_get(request->input, "ops"), error);
}

static json_t *scale_swarm(Request *request, GError **error)
{
    json_auto_t *ops = json_pack("[{ss sO}]", "op", "scale_agent_group", "payload", request->input);
    return apply(request, ops, error);
}

/* Payloads can be large, so a page ends once it has a mebibyte of them. */
static json_t *list_log(Request *request, GError **error)
{
    if (!swarm_check_own(request, error))
        return NULL;
    return page_fetch(
        request,
        "SELECT seq, op, payload, created_at, seq AS _cursor, total > 1 << 20 AS _fills_page FROM"
        " (SELECT *, sum(size) OVER (ORDER BY seq) AS total FROM (SELECT *, length(payload::text) AS size"
        "  FROM swarm_overlay WHERE swarm_id = $3 AND seq > coalesce($1::bigint, 0) ORDER BY seq LIMIT $2) o) o"
        " WHERE total - size <= 1 << 20 ORDER BY seq",
        DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

static int64_t seq_of(const Request *request)
{
    return json_object_get(request->input, "seq") ? json_get_int(request->input, "seq") : SEQ_LAST;
}

static json_t *snapshot_swarm(Request *request, GError **error)
{
    Graph graph;
    return swarm_lock(request, &graph, error) ? swarm_snapshot(&graph, seq_of(request), error)
                                              : NULL;
}

static json_t *checkpoint_swarm(Request *request, GError **error)
{
    Graph graph;
    return swarm_lock(request, &graph, error) && swarm_checkpoint(&graph, seq_of(request), error)
               ? swarm_fetch(request, graph.id.text, error)
               : NULL;
}

const Operation overlay_operations[] = {
    { "POST", "/api/swarms/{id}/overlay", "swarms overlay", ACCESS_MEMBER, overlay_swarm,
      "Change a running swarm by a list of operations, all or none",
      .body = SHAPE({ "ops", FIELD_RECORD, .shape = &swarm_op_shape, .list = true,
                      .max_items = MAX_OPS_A_REQUEST, .about = "In the order of doing." }),
      .output = &swarm_shape, .transaction = true },
    { "POST", "/api/swarms/{id}/scale", "swarms scale", ACCESS_MEMBER, scale_swarm,
      "Make a group of agents larger or smaller", .body = &scale_shape, .output = &swarm_shape,
      .transaction = true },
    { "GET", "/api/swarms/{id}/overlay", "swarms log", ACCESS_VIEWER, list_log,
      "List the operations since its seed, in order", .query = &page_query, .output = &entry_shape,
      .list = true },
    { "GET", "/api/swarms/{id}/snapshot", "swarms snapshot", ACCESS_VIEWER, snapshot_swarm,
      "Give a swarm as a declaration that can be started again", .query = &seq_input,
      .output = &declaration_shape, .transaction = true },
    { "POST", "/api/swarms/{id}/checkpoint", "swarms checkpoint", ACCESS_MEMBER, checkpoint_swarm,
      "Fold the start of the log into the seed", .body = &seq_input, .output = &swarm_shape,
      .transaction = true },
    { 0 },
};
