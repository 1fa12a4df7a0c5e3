#include "services/missions/graph/start.h"

#include "common/fence.h"
#include "common/text.h"
#include "services/missions/graph/command.h"
#include "services/missions/graph/face.h"

/* Of all its blockers' results together. */
enum { MAX_RESULTS_BYTES = 200 * 1000 };

/* The most that one result may take. What the short ones leave goes to the long ones. */
static size_t find_share(const PGresult *rows)
{
    for (size_t share = 0;;) {
        size_t room = MAX_RESULTS_BYTES;
        size_t n_long = 0;
        for (int row = 0; row < PQntuples(rows); row++) {
            const size_t length = (size_t)row_int(rows, row, "bytes");
            n_long += length > share;
            room -= length > share ? 0 : length;
        }
        if (n_long == 0 || room / n_long == share)
            return share;
        share = room / n_long;
    }
}

/* A result may be anyone's words, so it is fenced: it cannot pass for part of the brief. */
static bool append_results(Db *db, const Node *node, GString *text, GError **error)
{
    if (!row_bool(node->rows, 0, "has_blockers"))
        return true;
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT title, result, octet_length(result) AS bytes," SQL_HAS_READ_OUTSIDE(
                     "n.chat_id") " FROM blockers JOIN nodes n ON id = blocker_id"
                                  " WHERE node_id = $1 AND result <> '' ORDER BY number",
                 DB_ARGS(node->id), error);
    const size_t share = find_share(rows);
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *result = row_text(rows, row, "result");
        size_t length = text_fit(result, share);
        g_autofree char *shown = g_strndup(result, length);
        g_string_append_printf(text, "\n\n## Result of “%s”\n\n", row_text(rows, row, "title"));
        fence_append_result(text, shown, row_bool(rows, row, "has_read_outside"));
        if (result[length])
            g_string_append(text, "\n[The rest is cut.]");
    }
    return rows != NULL;
}

static bool write_brief(const Graph *graph, const Node *node, GString *text, GError **error)
{
    g_string_assign(text, node->brief);
    if (node->agent_id && !append_results(graph->db, node, text, error))
        return false;
    if (node->agent_id && node->error)
        g_string_append_printf(text,
                               "\n\n## The last attempt\n\nIt did not complete. %s\n\nSee what it"
                               " got done before you repeat any of it.",
                               node->error);
    const Face *face = face_of(graph);
    return !face->brief || face->brief(graph, node, text, error);
}

static bool find_chat(const Graph *graph, const Node *node, Id *id, GError **error)
{
    if (row_bool(node->rows, 0, "has_chat")) {
        *id = id_from(node->chat_id);
        return true;
    }
    const NewChat new_chat = {
        .owner_id = node->origin.person.text,
        .agent_id = node->agent_id,
        .project_id = id_or_null(&node->origin.project),
        .title = node->title,
        .mode = row_text(node->rows, 0, "mode"),
        .one_off = true,
        .shared = node->origin.shared,
        .graph_id = graph->id.text,
    };
    Chat chat;
    if (!chat_create(graph->db, &new_chat, &chat, error))
        return false;
    *id = chat.id;
    return true;
}

static bool start_turn(const Graph *graph, const Node *node, const char *text, GError **error)
{
    Id chat;
    if (!find_chat(graph, node, &chat, error))
        return false;

    if (node->tree_id)
        db_defer(graph->db, "UPDATE chats SET tree_id = $2 WHERE id = $1",
                 DB_ARGS(chat.text, node->tree_id), NULL);

    const Origin *origin = &node->origin;
    const RunRequest request = {
        .owner_id = origin->person.text,
        .chat_id = chat.text,
        .text = text,
        .origin = graph->face,
        .origin_id = graph->id.text,
        .depth = origin->depth,
        .mission_id = id_or_null(&origin->mission),
        .conversation_id = id_or_null(&origin->conversation),
        .identity_id = id_or_null(&origin->identity),
    };
    RunTicket ticket;
    if (!run_enqueue(graph->db, &request, &ticket, error))
        return false;
    db_defer(graph->db, "UPDATE nodes SET chat_id = $2, run_id = $3 WHERE id = $1",
             DB_ARGS(node->id, chat.text, ticket.run.text), NULL);
    return true;
}

static bool start_work(const Graph *graph, const Node *node, GError **error)
{
    if (!row_bool(node->rows, 0, "has_owner"))
        return fail(error, APP_ERROR_FORBIDDEN, NO_OWNER);
    if (row_bool(node->rows, 0, "has_lost_agent"))
        return fail(error, APP_ERROR_CONFLICT, "Its agent was deleted.");

    g_autoptr(GString) text = g_string_new(NULL);
    if (!write_brief(graph, node, text, error))
        return false;
    if (node->agent_id)
        return start_turn(graph, node, text->str, error);
    command_queue_up(graph, node->id, text->str, NULL);
    return true;
}

/* The emergency stop may have come since the node was picked, and is no fault of the node's. */
static bool refuse(const Graph *graph, const Node *node, const char *cause, GError **error)
{
    g_autoptr(PGresult) stop = db_query(graph->db, "TABLE emergency_stop", DB_NO_ARGS, error);
    if (PQntuples(stop) > 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "An admin has just used the emergency stop.");
    return stop && node_fail(graph, node->id, "refused", cause, error);
}

static bool start_or_refuse(const Graph *graph, const Node *node, bool *has_more, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (start_work(graph, node, &cause)) {
        *has_more = row_bool(node->rows, 0, "has_more"); /* since that readies no other */
        return true;
    }
    if (!error_may_pass(cause))
        return refuse(graph, node, cause->message, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool start_node(const Graph *graph, const Node *node, bool *has_more, GError **error)
{
    const Face *face = face_of(graph);
    if (node_is(node, "waiting"))
        return !face->act || face->act(graph, node, error);

    bool needs_errand = false;
    if (face->needs_errand && !face->needs_errand(graph, node, &needs_errand, error))
        return false;
    if (!needs_errand)
        return start_or_refuse(graph, node, has_more, error);
    command_queue_errand(graph, node->id);
    return true;
}

#define RETURNING_STARTER                                                                                \
    " RETURNING *, EXISTS (SELECT FROM blockers WHERE node_id = n.id) AS has_blockers,"                  \
    " EXISTS (SELECT FROM nodes WHERE graph_id = $1 AND status = 'ready' AND id <> n.id"                 \
    "  AND next_at <= now()) AS has_more,"                                                               \
    " EXISTS (SELECT FROM chats WHERE id = n.chat_id) AS has_chat,"                                      \
    " agent_id IS NOT NULL AND NOT EXISTS (SELECT FROM agents WHERE id = n.agent_id) AS has_lost_agent," \
    " " SQL_HAS_OWNER

bool start_after_errand(const Graph *graph, const char *id, const char *tree_id, GError **error)
{
    PGresult *rows =
        db_query_one(graph->db, "UPDATE nodes n SET tree_id = $3 WHERE id = $2" RETURNING_STARTER,
                     DB_ARGS(graph->id.text, id, tree_id), "work", error);
    g_autoptr(Node) node = rows ? node_from_rows(rows) : NULL;
    bool has_more = false;
    return node && start_or_refuse(graph, node, &has_more, error);
}

void start_without_turn(const Graph *graph, const char *id, const char *tree_id, const char *result)
{
    db_defer(graph->db, "UPDATE nodes SET tree_id = $2 WHERE id = $1", DB_ARGS(id, tree_id), NULL);
    command_queue_up(graph, id, NULL, result);
}

bool start_pick(const Graph *graph, Node **node, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        graph->db,
        "UPDATE nodes n SET attempts = attempts + 1, started_at = coalesce(started_at, now()), run_id = NULL,"
        " tree_id = NULL,"
        " status = CASE WHEN agent_id IS NULL AND command IS NULL THEN 'waiting' ELSE 'running' END::node_status"
        " WHERE id = (SELECT id FROM nodes next WHERE graph_id = $1 AND status = 'ready'"
        "  AND next_at <= now() AND why_called_off(next) IS NULL AND NOT is_suspended(next)"
        "  AND (SELECT " SQL_HAS_ROOM " FROM graphs g WHERE id = $1)"
        "  AND NOT EXISTS (TABLE emergency_stop) ORDER BY priority DESC, number LIMIT 1)" RETURNING_STARTER,
        DB_ARGS(graph->id.text), error);
    if (PQntuples(rows) == 0)
        return rows != NULL;
    *node = node_from_rows(g_steal_pointer(&rows));
    return true;
}
