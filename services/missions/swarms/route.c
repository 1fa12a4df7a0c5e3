#include "services/missions/swarms/route.h"

#include "common/text.h"
#include "services/missions/swarms/mentions.h"

Outgoing outgoing_from(const Graph *graph, const Node *node)
{
    return (Outgoing){ graph, node,
                       .sender = sender_handling(&node->origin, node->id, node->data) };
}

void outgoing_clear(Outgoing *outgoing)
{
    receipt_clear(&outgoing->receipt);
}

bool outgoing_post(Outgoing *outgoing, const Post *post, GError **error)
{
    return outgoing->receipt.is_stopped ||
           swarm_post(outgoing->graph, &outgoing->sender, post, &outgoing->receipt, error);
}

/* Telling an agent costs a turn, so one that errs again when told is not told twice. A built-in
 * object could do nothing about it. */
bool outgoing_finish(Outgoing *outgoing, GError **error)
{
    const Node *node = outgoing->node;
    if (!outgoing->receipt.refusal || json_has_text(node->data, "kind", "bounce") ||
        !(node->agent_id || node->command))
        return true;
    g_autoptr(PGresult) member = db_query(
        outgoing->graph->db, "SELECT FROM swarm_members WHERE id = $1", DB_ARGS(node->lane), error);
    if (PQntuples(member) == 0)
        return member != NULL;
    g_autofree char *text = g_strconcat("A message of yours was not delivered. ",
                                        outgoing->receipt.refusal->message, NULL);
    return outgoing_post(outgoing, &(Post){ node->title, text, POST_BOUNCE }, error);
}

static bool forward(Outgoing *outgoing, GError **error)
{
    const Node *node = outgoing->node;
    const char *to = json_get_text(node->data, "reply_to");
    if (!to || text_is_blank(node->result))
        return true;
    g_autoptr(PGresult) sent = db_query(
        outgoing->graph->db,
        "SELECT FROM nodes WHERE parent_id = $1 AND graph_id = $2 AND lower(title) = lower($3)",
        DB_ARGS(node->id, outgoing->graph->id.text, to), error);
    return sent && (PQntuples(sent) > 0 ||
                    outgoing_post(outgoing, &(Post){ to, node->result, POST_MESSAGE }, error));
}

bool route_reply(const Graph *graph, const Node *node, GError **error)
{
    g_auto(Outgoing) outgoing = outgoing_from(graph, node);
    g_autoptr(GArray) mentions = mentions_parse(node->result);
    for (size_t i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        if (!outgoing_post(&outgoing, &(Post){ mention->to, mention->text, POST_MESSAGE }, error))
            return false;
    }
    /* A fault in reply_to is not the agent's to mend, so it comes after the telling. */
    return outgoing_finish(&outgoing, error) && forward(&outgoing, error);
}
