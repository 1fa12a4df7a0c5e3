#include "services/missions/rooms/members.h"

#include "common/notification.h"
#include "common/room/seat.h"
#include "common/room/transcript.h"
#include "services/missions/rooms/face.h"

static bool set_agents(const Graph *room, const json_t *agent_ids, GError **error)
{
    g_autofree char *ids = json_format(agent_ids);
    db_defer(room->db, "DELETE FROM room_agents WHERE room_id = $1", DB_ARGS(room->id.text), NULL);
    g_autoptr(PGresult) strangers = db_query(
        room->db,
        "WITH wanted AS (SELECT value::uuid AS id, min(ordinality) AS position"
        "  FROM json_array_elements_text($3) WITH ORDINALITY GROUP BY 1),"
        " added AS (INSERT INTO room_agents SELECT $1, id, position FROM wanted JOIN agents a USING (id)"
        "  WHERE may(a, $2, 'participate') RETURNING agent_id)"
        " SELECT id FROM wanted EXCEPT TABLE added",
        DB_ARGS(room->id.text, room->owner.text, ids), error);
    if (PQntuples(strangers) > 0)
        return fail(error, APP_ERROR_NOT_FOUND, "No such agent that you may chat with: %s.",
                    row_text(strangers, 0, "id"));
    return strangers != NULL;
}

static bool welcome(const Graph *room, const PGresult *newcomers, int row, GError **error)
{
    const char *id = row_text(newcomers, row, "id");
    if (!row_bool(newcomers, row, "is_known"))
        return fail(error, APP_ERROR_NOT_FOUND, "No such person: %s.", id);
    db_defer(room->db, "INSERT INTO room_people VALUES ($1, $2)", DB_ARGS(room->id.text, id), NULL);
    g_autofree char *path = g_strconcat("/rooms/", room->id.text, NULL);
    return notification_add(room->db, id, row_text(newcomers, row, "news"), path, error);
}

static bool set_people(const Graph *room, const json_t *user_ids, GError **error)
{
    g_autofree char *ids = json_format(user_ids);
    g_autoptr(PGresult) newcomers =
        db_query(room->db,
                 "WITH wanted AS (SELECT DISTINCT json_array_elements_text($3)::uuid AS id),"
                 " gone AS (DELETE FROM room_people WHERE room_id = $1 AND user_id <> $2"
                 "  AND user_id NOT IN (TABLE wanted))"
                 " SELECT id, role <> 'guest' AND deactivated_at IS NULL AS is_known,"
                 " (SELECT format('%s added you to the room “%s”.', u.name, r.name)"
                 "  FROM rooms r, users u WHERE r.id = $1 AND u.id = $2) AS news"
                 " FROM wanted LEFT JOIN users USING (id) WHERE NOT is_in_room($1, id)",
                 DB_ARGS(room->id.text, room->owner.text, ids), error);
    for (int row = 0; row < PQntuples(newcomers); row++)
        if (!welcome(room, newcomers, row, error))
            return false;
    return newcomers != NULL;
}

/* The rules for taking part in a shared chat, which a run would otherwise meet only later. */
static bool check_company(const Graph *room, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        room->db,
        "SELECT min(coalesce(why_not_in_room(a, $1), (SELECT min(format("
        " '%s is someone else''s agent, and is not shared with %s.', a.name, u.name))"
        " FROM room_people JOIN users u ON u.id = user_id WHERE room_id = $1 AND a.owner_id <> $2"
        " AND NOT may(a, u.id, 'participate')))) AS obstacle"
        " FROM room_agents JOIN agents a ON a.id = agent_id WHERE room_id = $1",
        DB_ARGS(room->id.text, room->owner.text), error);
    if (rows && row_text(rows, 0, "obstacle"))
        return fail(error, APP_ERROR_CONFLICT, "%s", row_text(rows, 0, "obstacle"));
    return rows != NULL;
}

bool room_follow_members(const Graph *room, GError **error)
{
    g_autoptr(PGresult) unwanted =
        db_query(room->db,
                 SELECT_OPEN_ANSWERS
                 " AND (agent_id NOT IN (SELECT agent_id FROM room_agents WHERE room_id = $1)"
                 " OR conversation_id IS NULL AND NOT is_in_room($1, owner_id))",
                 DB_ARGS(room->id.text), error);
    if (!room_cancel(room, unwanted, "It, or whoever asked it, has left the room.", error))
        return false;
    seats_follow_members(room);
    return true;
}

bool room_set_members(const Graph *room, const json_t *agent_ids, const json_t *user_ids,
                      GError **error)
{
    room_hint(room->db, room->id.text); /* now, so that those who are removed hear of it */
    if (!agent_ids && !user_ids)
        return true;
    return (!agent_ids || set_agents(room, agent_ids, error)) &&
           (!user_ids || set_people(room, user_ids, error)) && check_company(room, error) &&
           room_follow_members(room, error);
}
