#include "common/event.h"

#include "common/outbox.h"
#include "common/workflow/start.h"

#define MAX_TEXT_CHARS "16000"

/* The body of the event `e`. */
#define SQL_BODY                                                                                   \
    "(SELECT to_json(body)::text FROM (SELECT e.type, iso_time(now()) AS timestamp, e.data,"       \
    " e.hops AS " EVENT_HOPS ") body)"

/* Follows a query `e` of owner_id, type, hops and data. Each delivery's id is $1 with a random end,
 * so that ids still sort by age. The lock keeps a deletion from failing the transaction. */
#define SQL_PUBLISH                                                                                \
    " INSERT INTO deliveries (id, connector_id, conversation_id, kind, event, text)"               \
    " SELECT (left($1, 24) || right(gen_random_uuid()::text, 12))::uuid, s.id, s.id, 'event',"     \
    " e.type, " SQL_BODY " FROM e JOIN subscriptions s ON s.owner_id = e.owner_id"                 \
    " JOIN connectors k ON k.id = s.id JOIN conversations v ON v.id = s.id"                        \
    " JOIN users u ON u.id = e.owner_id WHERE e.type = ANY (s.events) AND k.enabled"               \
    " AND u.deactivated_at IS NULL AND u.role >= 'member' FOR KEY SHARE OF v" RETURNING_DELIVERY

/* Follows `runs r`: its chat, and the receipt `w` if a webhook made that. */
#define JOIN_ORIGIN                                                                                \
    " JOIN chats c ON c.id = r.chat_id LEFT JOIN webhook_receipts w"                               \
    " ON w.chat_id = r.chat_id OR w.workflow_run_id = c.graph_id"

void event_runs_ended(Db *db, const char *chat_id, int64_t version)
{
    const Id id = id_new();
    db_defer(
        db,
        "WITH e AS (SELECT r.owner_id, 'run.' || r.status AS type, coalesce(w.hops, 0) AS hops,"
        " (SELECT to_json(data) FROM (SELECT r.id, r.chat_id, c.agent_id, c.project_id,"
        "  w.webhook_id, r.status, r.error, r.autonomous, left(reply, " MAX_TEXT_CHARS ") AS text,"
        "  coalesce(length(reply) > " MAX_TEXT_CHARS ", false) AS text_is_cut,"
        "  r.nano_usd::float8 / 1e9 AS usd, r.input_tokens, r.output_tokens) data) AS data"
        " FROM runs r" JOIN_ORIGIN ", LATERAL (SELECT (SELECT text FROM messages"
        "  WHERE chat_id = $2 AND turn = r.turn AND role = 'assistant' AND r.status = 'completed'"
        "  ORDER BY version DESC LIMIT 1) AS reply) last"
        " WHERE r.chat_id = $2 AND r.version > $3 AND r.finished_at IS NOT NULL"
        " AND NOT r.compacts)" SQL_PUBLISH,
        DB_ARGS(id.text, chat_id, DB_INT(version)), outbox_announce);
}

/* Its arguments stay behind: whoever decides should read them where they decide. */
void event_approval_requested(Db *db, const char *id)
{
    const Id delivery = id_new();
    db_defer(
        db,
        "WITH e AS (SELECT a.owner_id, 'approval.requested' AS type, coalesce(w.hops, 0) AS hops,"
        " (SELECT to_json(data) FROM (SELECT a.id, a.run_id, a.chat_id, c.agent_id, w.webhook_id,"
        "  a.tool, iso_time(a.expires_at) AS expires_at) data) AS data"
        " FROM approvals a JOIN runs r ON r.id = a.run_id" JOIN_ORIGIN
        " WHERE a.id = $2)" SQL_PUBLISH,
        DB_ARGS(delivery.text, id), outbox_announce);
}

/* One about a workflow's run counts the webhooks that led to that, or it could start another. */
void event_notification_created(Db *db, const char *id)
{
    const Id delivery = id_new();
    db_defer(db,
             "WITH e AS (SELECT owner_id, 'notification.created' AS type, coalesce((SELECT hops"
             " FROM webhook_receipts WHERE workflow_run_id = CASE WHEN starts_with(n.path, $3)"
             " THEN right(n.path, 36)::uuid END), 0) AS hops,"
             " (SELECT to_json(data) FROM (SELECT n.id, n.text, n.path) data) AS data"
             " FROM notifications n WHERE id = $2)" SQL_PUBLISH,
             DB_ARGS(delivery.text, id, WORKFLOW_RUN_PATH), outbox_announce);
}

void event_task_ended(Db *db, const char *id)
{
    const Id delivery = id_new();
    db_defer(
        db,
        "WITH e AS (SELECT n.owner_id, 'task.' || n.status AS type, coalesce(w.hops, 0) AS hops,"
        " (SELECT to_json(task) FROM (SELECT n.id, task_key(n) AS key, n.graph_id AS board_id,"
        "  n.title, n.agent_id, n.chat_id, n.error, left(n.result, " MAX_TEXT_CHARS ") AS text,"
        "  coalesce(length(n.result) > " MAX_TEXT_CHARS ", false) AS text_is_cut) task) AS data"
        " FROM nodes n LEFT JOIN runs r ON r.id = n.root_id"
        " LEFT JOIN webhook_receipts w ON w.chat_id = r.chat_id WHERE n.id = $2)" SQL_PUBLISH,
        DB_ARGS(delivery.text, id), outbox_announce);
}

void event_ping(Db *db, const char *subscription_id, const char *delivery_id)
{
    db_defer(db,
             "WITH e AS (SELECT '" EVENT_PING "' AS type, 0 AS hops,"
             "  (SELECT to_json(data) FROM (SELECT $2::uuid AS subscription_id) data) AS data)"
             " INSERT INTO deliveries (id, connector_id, conversation_id, kind, event, text)"
             " SELECT $1, $2, $2, 'event', e.type, " SQL_BODY " FROM e" RETURNING_DELIVERY,
             DB_ARGS(delivery_id, subscription_id), outbox_announce);
}
