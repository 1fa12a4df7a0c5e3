#include "services/missions/tasks/rules.h"

static bool check_agent(const Request *request, const char *id, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db, "SELECT FROM agents a WHERE id = $2 AND may(a, $1, 'participate')",
                 DB_ARGS(request->user.text, id), error);
    if (rows && PQntuples(rows) == 0)
        return fail(error, APP_ERROR_NOT_FOUND,
                    "No such agent, of those that you may use. Give the task another.");
    return rows != NULL;
}

static bool check_person(const Request *request, const Board *board, const char *id, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT FROM users u, boards_for($1, NULL) b WHERE u.id = $1 AND b.id = $2"
                 " AND access <> 'view' AND role >= 'member' AND deactivated_at IS NULL",
                 DB_ARGS(id, board->id.text), error);
    if (rows && PQntuples(rows) == 0)
        return fail(error, APP_ERROR_INVALID,
                    "A task can be given only to a person who may change its board.");
    return rows != NULL;
}

bool rules_check_assignment(const Request *request, const Board *board,
                            const Assignment *assignment, GError **error)
{
    if (assignment->agent_id && assignment->user_id)
        return fail(error, APP_ERROR_INVALID, "A task is an agent's or a person's, not both.");
    if (assignment->check && request->by_agent)
        return fail(error, APP_ERROR_FORBIDDEN, "Only a person may give a task a check.");
    if (assignment->check && !assignment->agent_id)
        return fail(error, APP_ERROR_INVALID,
                    "check_command judges an agent's work, so the task needs an agent.");
    if (assignment->user_id)
        return check_person(request, board, assignment->user_id, error);
    return !assignment->agent_id || check_agent(request, assignment->agent_id, error);
}

bool rules_check_dispatch(const Request *request, const char *agent_id, GError **error)
{
    if (!request->by_agent || !agent_id)
        return true;
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT FROM runs r JOIN chats c ON c.id = r.chat_id JOIN agents a"
                 " ON c.agent_id IN (a.id, a.reports_to) WHERE r.id = $1 AND a.id = $2",
                 DB_ARGS(request->run.text, agent_id), error);
    if (rows && PQntuples(rows) == 0)
        return fail(error, APP_ERROR_FORBIDDEN,
                    "You may queue tasks only for yourself and for agents that report to you. Put"
                    " this one in the backlog, for a person to queue.");
    return rows != NULL;
}

/* kept is a JSON list of the blockers that are to stay. */
static bool check_no_gate_is_dropped(const Request *request, const char *kept, GError **error)
{
    g_autoptr(PGresult) gates = db_query(
        request->db,
        "WITH RECURSIVE dropped (id) AS (SELECT id FROM blockers JOIN nodes ON id = blocker_id"
        "  WHERE node_id = $1 AND status <> 'completed' AND NOT $2::jsonb ? id::text"
        " UNION SELECT n.id FROM dropped d JOIN blockers ON node_id = d.id"
        "  JOIN nodes n ON n.id = blocker_id WHERE status <> 'completed')"
        " SELECT task_key(n) AS key FROM dropped JOIN nodes n USING (id) JOIN tasks USING (id)"
        " WHERE command IS NOT NULL OR assignee_id IS NOT NULL LIMIT 1",
        DB_ARGS(request->id.text, kept), error);
    if (PQntuples(gates) > 0)
        return fail(error, APP_ERROR_FORBIDDEN,
                    "It must wait for %s, which has a check or is a person's to do.",
                    row_text(gates, 0, "key"));
    return gates != NULL;
}

bool rules_check_blockers(const Request *request, const json_t *ids, GError **error)
{
    g_autofree char *kept = json_format(ids);
    return !request->by_agent || check_no_gate_is_dropped(request, kept, error);
}

bool rules_check_change(const Request *request, const Node *node, const char *status,
                        GError **error)
{
    if (!request->by_agent)
        return true;
    if (json_get_bool(node->data, "in_wave"))
        return fail(
            error, APP_ERROR_FORBIDDEN,
            "That task is part of a wave, so only a person may change it. You may comment on it.");
    if (node->command || row_text(node->rows, 0, "assignee_id"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "That task has a check or is a person's to do, so only a person may change it."
                    " You may comment on it.");
    if (!g_str_equal(node->origin.person.text, request->user.text) && !node_is(node, "held"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Someone else has taken that task out of the backlog. You may comment on it.");
    if (g_strcmp0(status, "completed") != 0)
        return true;
    if (row_bool(node->rows, 0, "is_unmerged"))
        return fail(error, APP_ERROR_CONFLICT,
                    "That task completes when its turn has ended and its work is merged.");
    if (node_is(node, "running"))
        return fail(
            error, APP_ERROR_CONFLICT,
            "A running task completes when its turn ends, with the last message as result.");
    return check_no_gate_is_dropped(request, "[]", error);
}
