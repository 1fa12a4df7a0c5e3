#include "services/connectors/in/room.h"

#include "common/room/post.h"
#include "common/text.h"
#include "services/connectors/platform.h"

static Origin origin_of(const Visit *visit)
{
    return (Origin){
        .person = visit->sender.user,
        .conversation = id_from(visit->conversation_id),
        .identity = visit->sender.identity,
        .shared = true,
    };
}

/* Someone who writes to a bot in private would not otherwise expect other readers. */
static bool warn_of_readers(const Visit *visit, GError **error)
{
    g_autoptr(PGresult) earlier = db_query(
        visit->db, "SELECT FROM room_messages WHERE room_id = $1 AND conversation_id = $2 LIMIT 1",
        DB_ARGS(visit->room.text, visit->conversation_id), error);
    if (earlier && PQntuples(earlier) == 0)
        visit_reply(visit,
                    "What you write to me goes to a room in Covey, whose members can read it.");
    return earlier != NULL;
}

bool room_visit_post(Visit *visit, GError **error)
{
    const Origin origin = origin_of(visit);
    const RoomMessage message = { "person", &origin, .text = json_get_text(visit->event, "text") };
    if (json_array_size(json_object_get(visit->event, "files")) > 0)
        visit_reply(visit, "I can take only text here, so I have left out what you attached.");
    else if (text_is_blank(message.text) && json_get_bool(visit->event, "is_addressed"))
        return room_visit_status(visit, error);
    if (text_is_blank(message.text))
        return true;

    Graph room;
    return (visit_is_in_group(visit) || warn_of_readers(visit, error)) &&
           graph_lock(visit->db, visit->room.text, &room, error) &&
           room_post(&room, &message, error) > 0;
}

/* Only the missions service ends nodes, so this asks it to, ahead of any answer that is in line. */
bool room_visit_stop(Visit *visit, GError **error)
{
    const Origin origin = origin_of(visit);
    Graph room;
    if (!graph_lock(visit->db, visit->room.text, &room, error))
        return false;
    visit_reply(visit, "Stopping the answers to your messages here.");
    json_auto_t *data =
        db_query_record(visit->db, "SELECT last_number AS through FROM rooms WHERE id = $1",
                        DB_ARGS(room.id.text), "room", error);
    return data && node_add(&room, &(NewNode){ &origin, "Stop", .priority = 1, .data = data },
                            &(Id){ 0 }, error);
}

bool room_visit_status(Visit *visit, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(visit->db,
                 "SELECT string_agg(name, ', ' ORDER BY position) AS names FROM room_agents"
                 " JOIN agents ON id = agent_id WHERE room_id = $1",
                 DB_ARGS(visit->room.text), error);
    if (!rows)
        return false;
    g_autoptr(GString) names = g_string_new(NULL);
    markdown_append_literal(names, row_text(rows, 0, "names") ?: "none");
    visit_reply(visit,
                "I speak for a room. Its agents: %s. Write `@` and a name to ask one of them, and"
                " `%sstop` to stop them.",
                names->str, visit->bot->platform->command_prefix ?: "/");
    return true;
}
