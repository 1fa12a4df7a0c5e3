#include "services/missions/swarms/members.h"

#include "common/swarm/post.h"
#include "services/missions/swarms/timer.h"

static bool initialise(const Graph *graph, const Origin *origin, const char *name, GError **error)
{
    const Sender sender = sender_outside(origin);
    g_auto(Receipt) receipt = { 0 };
    return swarm_post(graph, &sender, &(Post){ name, "", POST_INIT }, &receipt, error);
}

bool members_start(const Graph *graph, const Origin *origin, const json_t *names, GError **error)
{
    g_autofree char *list = json_format(names);
    g_autoptr(PGresult) objects =
        db_query(graph->db,
                 "SELECT name FROM swarm_members WHERE swarm_id = $1 AND agent_id IS NULL"
                 " AND name = ANY (array(SELECT json_array_elements_text($2))) ORDER BY name",
                 DB_ARGS(graph->id.text, list), error);
    for (int row = 0; row < PQntuples(objects); row++)
        if (!initialise(graph, origin, row_text(objects, row, "name"), error))
            return false;
    return objects != NULL;
}

/* The newest comes first, so that ending one does not line up the next. */
static PGresult *read_inbox(const Graph *graph, const Member *member, GError **error)
{
    return db_query(
        graph->db,
        "SELECT id, status IN ('running', 'checking') AS has_begun FROM nodes"
        " WHERE graph_id = $1 AND lane = $2 AND finished_at IS NULL ORDER BY number DESC",
        DB_ARGS(graph->id.text, member->id), error);
}

/* An agent's instructions are its chat's, so new ones need a new chat. */
static bool drop_what_is_stale(const Graph *graph, Member *member, bool restart, GError **error)
{
    g_autofree char *instructions = member_instructions(member);
    g_autoptr(PGresult) dropped = db_query(
        graph->db,
        "DELETE FROM swarm_member_states WHERE member_id = $1 AND ($2 OR EXISTS (SELECT FROM chats"
        " WHERE id = chat_id AND (agent_id, instructions) IS DISTINCT FROM ($3, $4))) RETURNING 1",
        DB_ARGS(member->id, DB_BOOL(restart), member->agent_id, instructions), error);
    if (PQntuples(dropped) > 0)
        member->chat = (Id){ 0 };
    return dropped != NULL;
}

bool member_take(const Graph *graph, Member *member, const char *id, GError **error)
{
    if (member->agent_id && !member_open_chat(graph, member, error))
        return false;
    json_auto_t *changes = json_pack("{s:s?, s:s?, s:s?, s:{s:s?}}", "agent_id", member->agent_id,
                                     "chat_id", id_or_null(&member->chat), "command",
                                     member->command, "data", "reply_to", member->reply_to);
    node_edit(graph, id, changes);
    return true;
}

static bool carry_over(const Graph *graph, Member *member, bool kill, bool restart, GError **error)
{
    g_autoptr(PGresult) inbox = read_inbox(graph, member, error);
    for (int row = 0; row < PQntuples(inbox); row++) {
        const char *id = row_text(inbox, row, "id");
        bool ok = true;
        if (!row_bool(inbox, row, "has_begun"))
            ok = member_take(graph, member, id, error);
        else if (kill)
            ok = node_cancel(graph, id, "Its member was changed.", error);
        else if (restart && !member->agent_id) /* or its output would bring the old state back */
            ok = node_interrupt(graph, id, error) && member_take(graph, member, id, error);
        if (!ok)
            return false;
    }
    return inbox != NULL;
}

bool member_change(const Graph *graph, const Origin *origin, const char *name, bool kill,
                   bool restart, GError **error)
{
    g_autoptr(Member) member = member_find(graph, name, NULL, NULL, error);
    if (!member || !member->id)
        return member != NULL;
    if (!drop_what_is_stale(graph, member, restart, error) ||
        !carry_over(graph, member, kill, restart, error))
        return false;
    return member->agent_id ||
           (timer_cancel(graph, member->id, error) && initialise(graph, origin, name, error));
}

bool member_remove(const Graph *graph, const char *name, bool kill, GError **error)
{
    g_autoptr(Member) member = member_find(graph, name, NULL, NULL, error);
    if (!member || !member->id)
        return member != NULL;
    g_autoptr(PGresult) inbox = read_inbox(graph, member, error);
    for (int row = 0; row < PQntuples(inbox); row++)
        if ((kill || !row_bool(inbox, row, "has_begun")) &&
            !node_cancel(graph, row_text(inbox, row, "id"), "Its member was removed.", error))
            return false;
    return inbox && (member->agent_id || timer_cancel(graph, member->id, error));
}
