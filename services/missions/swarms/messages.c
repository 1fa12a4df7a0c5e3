/* messages.c - Writing to a swarm, and watching what its members do. */
#include "services/missions/swarms/messages.h"

#include "common/api/page.h"
#include "common/swarm/event.h"
#include "common/swarm/post.h"
#include "services/missions/graph/step.h"
#include "services/missions/swarms/store.h"

static const Shape message_shape = {
    .name = "SwarmMessage",
    .columns = "created_at from to status text reply",
    .fields = FIELDS(
        ID_FIELD, { "from", FIELD_TEXT, .nullable = true, .about = "A member; null from outside." },
        { "to", FIELD_TEXT, .about = "A member." },
        { "text", FIELD_TEXT, .about = "What it says." },
        { "status", FIELD_TEXT, .choices = "queued running completed failed cancelled",
          .about = "How far its member has got with it." },
        { "reply", FIELD_TEXT, .nullable = true,
          .about = "That member's whole answer or, if it did not complete, why." },
        CREATED_FIELD),
};

static const Shape event_shape = {
    .name = "SwarmEvent",
    .columns = "created_at type from to text",
    .fields = FIELDS(
        ID_FIELD, { "type", FIELD_TEXT, .choices = SWARM_EVENT_TYPES, .about = "What happened." },
        { "level", FIELD_TEXT, .choices = "info warning error", .about = "How grave it is." },
        { "from", FIELD_TEXT, .nullable = true, .about = "The member that sent the message." },
        { "to", FIELD_TEXT, .nullable = true, .about = "The one that it was for." },
        { "text", FIELD_TEXT, .about = "The message, or what went wrong." }, CREATED_FIELD),
};

static const Shape member_shape = {
    .name = "SwarmMember",
    .columns = "name kind status queued chat_id",
    .fields = FIELDS({ "name", FIELD_TEXT, .about = "Its name in the swarm." },
                     { "kind", FIELD_TEXT, .choices = "agent object", .about = "What it is." },
                     { "status", FIELD_TEXT, .choices = "idle working",
                       .about = "Whether it is handling a message." },
                     { "queued", FIELD_INTEGER, .about = "How many more are waiting for it." },
                     { "chat_id", FIELD_ID, .nullable = true,
                       .about = "An agent's chat, once it has been used." },
                     { "state", FIELD_ANY, .nullable = true, .about = "An object's state." }),
};

#define MEMBER_FILTER                                                                              \
    {                                                                                              \
        "member", FIELD_TEXT, .optional = true, .max = 64,                                         \
                              .about = "Only those from or to this one."                           \
    }

#define SELECT_POSTS                                                                               \
    "SELECT id, from_name AS from, to_name AS to, text, reply, created_at, id AS _cursor,"         \
    " octet_length(text) + coalesce(octet_length(reply), 0) AS _size,"                             \
    " coalesce(outcome::text, (SELECT 'running' FROM nodes WHERE id = e.id"                        \
    "  AND status >= 'running'), 'queued') AS status FROM swarm_events e"

#define NEWEST_OF_MEMBER                                                                           \
    " AND swarm_id = $3 AND ($4::text IS NULL OR $4 IN (from_name, to_name))"                      \
    " AND id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff') ORDER BY id DESC LIMIT $2"

/* These go round a query whose rows have a _size, to end its page once that passes 4 MiB. */
#define BOUNDED                                                                                    \
    "SELECT *, _total >= 4194304 AS _fills_page FROM (SELECT *, sum(_size) OVER"                   \
    " (ROWS UNBOUNDED PRECEDING) AS _total FROM ("
#define END_BOUNDED ") page) summed WHERE _total - _size < 4194304"

/* Sending */

/* Else a member, or a worker of its, could get round the edges and the limits. A member's chat also
 * has turns that are no node's, such as those for a reminder or for workers' results. */
static bool check_outsider(const Graph *graph, const Origin *origin, GError **error)
{
    if (!origin->run.text[0])
        return true;
    g_autoptr(PGresult) within = db_query(
        graph->db,
        "WITH RECURSIVE line AS (SELECT graph_id, parent_id FROM nodes WHERE id = $1"
        " UNION ALL SELECT n.graph_id, n.parent_id FROM line JOIN nodes n ON n.id = line.parent_id)"
        " SELECT FROM line WHERE graph_id = $2 UNION ALL SELECT FROM chats WHERE graph_id = $2"
        " AND id = (SELECT chat_id FROM runs WHERE id = $3) LIMIT 1",
        DB_ARGS(id_or_null(&origin->parent), graph->id.text, origin->run.text), error);
    if (PQntuples(within) > 0)
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Work that this swarm began may write to it only along its edges.");
    return within != NULL;
}

typedef struct {
    Request *request;
    Origin origin;
    Receipt *receipt;
} Sending;

static bool lock_and_post(Db *db G_GNUC_UNUSED, void *data, GError **error)
{
    Sending *sending = data;
    Request *request = sending->request;
    Graph graph;
    if (!swarm_lock(request, &graph, error) || !check_outsider(&graph, &sending->origin, error))
        return false;
    if (!request->by_agent)
        swarm_attend(&graph);

    graph.is_stepping = true;
    const Sender sender = sender_outside(&sending->origin);
    const Post post = { request_text(request, "to"), request_text(request, "text"), POST_MESSAGE };
    receipt_clear(sending->receipt);
    if (!swarm_post(&graph, &sender, &post, sending->receipt, error))
        return false;
    graph.is_stepping = false;
    return graph_step(&graph, error);
}

static json_t *send_message(Request *request, GError **error)
{
    g_auto(Receipt) receipt = { 0 };
    Sending sending = { .request = request, .receipt = &receipt };
    if (!origin_find(request->db, request->user.text, request->run.text, "a message to a swarm",
                     &sending.origin, error) ||
        !db_transact(request->db, lock_and_post, &sending, error))
        return NULL;
    if (receipt.refusal) {
        g_propagate_error(error, g_steal_pointer(&receipt.refusal));
        return NULL;
    }
    return db_query_record(request->db, SELECT_POSTS " WHERE swarm_id = $1 AND id = $2",
                           DB_ARGS(request->id.text, receipt.id.text), "message", error);
}

/* Watching */

static json_t *list(Request *request, const char *sql, DbArgs args, GError **error)
{
    return swarm_check_own(request, error) ? page_fetch(request, sql, args, error) : NULL;
}

static json_t *list_messages(Request *request, GError **error)
{
    return list(
        request,
        BOUNDED SELECT_POSTS " WHERE type = 'message_delivered'" NEWEST_OF_MEMBER END_BOUNDED,
        DB_ARGS(PAGE_VALUES(request), request->id.text, request_text(request, "member")), error);
}

static json_t *list_events(Request *request, GError **error)
{
    return list(
        request,
        BOUNDED
        "SELECT id, type, level, from_name AS from, to_name AS to, text, created_at,"
        " id AS _cursor, octet_length(text) AS _size"
        " FROM swarm_events WHERE type = coalesce($5, type) AND CASE $6::text"
        " WHEN 'error' THEN level = 'error' WHEN 'warning' THEN level <> 'info' ELSE true END" NEWEST_OF_MEMBER
            END_BOUNDED,
        DB_ARGS(PAGE_VALUES(request), request->id.text, request_text(request, "member"),
                request_text(request, "type"), request_text(request, "level")),
        error);
}

static json_t *list_members(Request *request, GError **error)
{
    return list(
        request,
        BOUNDED
        "SELECT name, CASE WHEN agent_id IS NULL THEN 'object' ELSE 'agent' END AS kind,"
        " CASE WHEN working THEN 'working' ELSE 'idle' END AS status, queued,"
        " (SELECT id FROM chats WHERE id = s.chat_id) AS chat_id, state, name AS _cursor,"
        " coalesce(octet_length(state::text), 0) AS _size"
        " FROM swarm_members m LEFT JOIN swarm_member_states s ON member_id = m.id,"
        " LATERAL (SELECT bool_or(status >= 'running') AS working, count(*) FILTER (WHERE status < 'running') AS queued"
        "  FROM nodes WHERE graph_id = $3 AND lane = m.id::text AND finished_at IS NULL) inbox"
        " WHERE swarm_id = $3 AND name > coalesce($1, '') ORDER BY name LIMIT $2" END_BOUNDED,
        DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

const Operation swarm_message_operations[] = {
    { "POST", "/api/swarms/{id}/messages", "swarms send", ACCESS_MEMBER, send_message,
      "Send a message to a member of a swarm",
      .body = SHAPE({ "to", FIELD_LINE, .max = 64, .about = "The member's name." },
                    { "text", FIELD_TEXT, .min = 1, .about = "At most 100,000 bytes." }),
      .output = &message_shape, .status = 201, .tool = true, .audit = AUDIT_NEVER },
    { "GET", "/api/swarms/{id}/messages", "swarms messages", ACCESS_VIEWER, list_messages,
      "List a swarm's messages and their replies, the newest first",
      .query = SHAPE(MEMBER_FILTER, PAGE_FIELDS), .output = &message_shape, .list = true,
      .tool = true },
    { "GET", "/api/swarms/{id}/events", "swarms events", ACCESS_VIEWER, list_events,
      "List what has happened in a swarm, the newest first",
      .query = SHAPE(MEMBER_FILTER,
                     { "type", FIELD_TEXT, .optional = true, .choices = SWARM_EVENT_TYPES,
                       .about = "Only those of this type." },
                     { "level", FIELD_TEXT, .optional = true, .choices = "info warning error",
                       .about = "Only those at least this grave." },
                     PAGE_FIELDS),
      .output = &event_shape, .list = true },
    { "GET", "/api/swarms/{id}/members", "swarms members", ACCESS_VIEWER, list_members,
      "List what a swarm's members are doing, with objects' state", .query = &page_query,
      .output = &member_shape, .list = true },
    { 0 },
};
