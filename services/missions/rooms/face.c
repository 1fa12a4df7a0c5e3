/* face.c - An answer in a room: what its agent is shown, and what becomes of its reply. */
#include "services/missions/rooms/face.h"

#include "common/outbox.h"
#include "common/room/post.h"
#include "common/room/seat.h"
#include "common/text.h"

/* Of what an agent has not seen. */
enum { BRIEF_MESSAGES = 50, BRIEF_BYTES = 100 * 1000 };

/* A platform's conversation is not told which people are in the room. */
static PGresult *offer_news(const Graph *room, const Node *node, GError **error)
{
    return db_query_one(
        room->db,
        "UPDATE room_seats s SET offered_through = last_number FROM rooms r, agents a"
        " WHERE s.chat_id = $2 AND r.id = $1 AND a.id = $3"
        " RETURNING seen_through, last_number, why_not_in_room(a, $1) AS obstacle,"
        " (SELECT string_agg(name, ', ' ORDER BY position) FROM room_agents"
        "  JOIN agents ON id = agent_id WHERE room_id = $1) AS agents,"
        " (SELECT string_agg(name, ', ' ORDER BY name) FROM room_people JOIN users ON id = user_id"
        "  WHERE room_id = $1 AND s.conversation_id IS NULL) AS people",
        DB_ARGS(room->id.text, node->chat_id, node->agent_id),
        "agent here, or its chat was deleted. Ask again", error);
}

static bool brief(const Graph *room, const Node *node, GString *text, GError **error)
{
    g_autoptr(PGresult) seat = offer_news(room, node, error);
    if (!seat)
        return false;
    if (row_text(seat, 0, "obstacle"))
        return fail(error, APP_ERROR_CONFLICT, "%s", row_text(seat, 0, "obstacle"));

    g_string_printf(text, "Agents here: %s.\n", row_text(seat, 0, "agents"));
    if (row_text(seat, 0, "people"))
        g_string_append_printf(text, "People here: %s.\n", row_text(seat, 0, "people"));
    const Passage unseen = {
        .room_id = room->id.text,
        .conversation_id = id_or_null(&node->origin.conversation),
        .except_chat_id = node->chat_id,
        .after = row_int(seat, 0, "seen_through"),
        .before = row_int(seat, 0, "last_number") + 1,
        .limit = BRIEF_MESSAGES,
        .max_bytes = BRIEF_BYTES,
    };
    if (!transcript_recite(room->db, &unseen, text, error))
        return false;
    g_string_append_printf(text, "\nMessage #%" G_GINT64_FORMAT " called on you. It is your turn.",
                           json_get_int(node->data, "asked"));
    room_hint(room->db, room->id.text);
    return true;
}

/* Models dress the word up. */
static bool is_pass(const char *reply)
{
    static const char dressing[] = " \t\r\n.*_`\"[]()";
    const char *word = reply + strspn(reply, dressing);
    if (!g_str_has_prefix(word, ROOM_PASS))
        return text_is_blank(reply);
    const char *rest = word + strlen(ROOM_PASS);
    return !rest[strspn(rest, dressing)];
}

static void send_to_platform(const Graph *room, const Node *node)
{
    g_autoptr(GString) text = g_string_new("**");
    markdown_append_literal(text, node->title);
    g_string_append_printf(text, "**\n\n%s", node->result);
    const NewDelivery delivery = {
        .conversation_id = node->origin.conversation.text,
        .kind = "reply",
        .text = text->str,
        .chat_id = node->chat_id,
        .run_id = node->run_id,
    };
    outbox_add(room->db, &delivery);
}

static bool post_reply(const Graph *room, const Node *node, GError **error)
{
    const Origin origin = node_origin_within(node);
    const RoomMessage message = { "agent", &origin, node->result, node->agent_id,
                                  .chat_id = node->chat_id };
    if (origin.conversation.text[0])
        send_to_platform(room, node);
    return room_post_answer(room, &message, node->data, error);
}

static bool ended(const Graph *room, const Node *node, GError **error)
{
    /* A turn that ends otherwise may be left out of the agent's history. */
    if (node_is(node, "completed"))
        db_defer(room->db,
                 "UPDATE room_seats SET seen_through = offered_through WHERE chat_id = $1",
                 DB_ARGS(node->chat_id), NULL);
    if (node_is(node, "completed") && !is_pass(node->result))
        return post_reply(room, node, error);
    if (node_is(node, "completed") || (node_is(node, "cancelled") && !node->run_id)) {
        room_hint(room->db, room->id.text);
        return true;
    }
    g_autofree char *text = g_strconcat(
        node->title, node_is(node, "failed") ? " could not answer." : " was stopped.", NULL);
    return room_notify(room, &node->origin, text, node->error, error);
}

bool room_cancel(const Graph *room, const PGresult *nodes, const char *why, GError **error)
{
    for (int row = 0; row < PQntuples(nodes); row++)
        if (!node_cancel(room, row_text(nodes, row, "id"), why, error))
            return false;
    return nodes != NULL;
}

/* The one node without an agent is a /stop from a platform. What was asked after it goes on. */
static bool act(const Graph *room, const Node *node, GError **error)
{
    g_autoptr(PGresult) nodes =
        db_query(room->db,
                 SELECT_OPEN_ANSWERS " AND owner_id = $2 AND conversation_id = $3"
                                     " AND (data->'cause')::bigint <= $4",
                 DB_ARGS(room->id.text, node->origin.person.text, node->origin.conversation.text,
                         DB_INT(json_get_int(node->data, "through"))),
                 error);
    return room_cancel(room, nodes, NULL, error) && node_complete(room, node->id, NULL, error);
}

/* The transcript has what was said. A second copy would outlive its retention. */
static bool stepped(const Graph *room, GError **error G_GNUC_UNUSED)
{
    graph_forget(room, 0);
    return true;
}

const Face room_face = {
    .brief = brief,
    .act = act,
    .ended = ended,
    .stepped = stepped,
    .allows_silence = true,
};
