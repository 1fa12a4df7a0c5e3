/* rooms.c - Operations on rooms and their settings. */
#include "common/api/page.h"
#include "common/room/post.h"
#include "services/missions/rooms/face.h"
#include "services/missions/rooms/members.h"
#include "services/missions/rooms/operations.h"

enum { MAX_CHAIN_LIMIT = 20, ANSWERS_AT_ONCE = 40 };

#define SELECT_ROOMS                                                                                     \
    "SELECT r.id, r.owner_id, r.name, mode, unaddressed, chain_limit, last_number AS messages,"          \
    " array_to_json(array(SELECT json_build_object('id', id, 'name', name) FROM room_agents"             \
    "  JOIN agents ON id = agent_id WHERE room_id = r.id ORDER BY position)) AS agents,"                 \
    " array_to_json(array(SELECT json_build_object('id', id, 'name', name) FROM room_people"             \
    "  JOIN users ON id = user_id WHERE room_id = r.id ORDER BY name, id)) AS people,"                   \
    " array_to_json(array(SELECT name FROM connectors WHERE room_id = r.id ORDER BY id)) AS connectors," \
    " array_to_json(array(SELECT json_build_object('id', n.id, 'agent_id', agent_id, 'name', title,"     \
    "  'user_id', n.owner_id, 'chat_id', n.chat_id, 'run_id', run_id, 'waiting_for', waiting_for,"       \
    "  'status', CASE WHEN n.status <> 'running' THEN 'queued'"                                          \
    "   WHEN t.status = 'waiting' THEN 'waiting' ELSE 'answering' END)"                                  \
    "  FROM nodes n LEFT JOIN runs t ON t.id = run_id WHERE graph_id = r.id"                             \
    "  AND n.finished_at IS NULL AND lane IS NOT NULL ORDER BY number)) AS answers,"                     \
    " r.created_at, r.updated_at, r.id AS _cursor"                                                       \
    " FROM room_people me JOIN rooms r ON r.id = me.room_id"

#define NAME_FIELD "name", FIELD_LINE, .max = 100, .about = "What to call it."
#define SETTING_FIELDS                                                                             \
    { "mode", FIELD_TEXT, .choices = "sequential parallel", .fallback = "\"sequential\"",          \
      .about = "Whether agents answer in turn, each seeing the last, or all at once." },           \
        { "unaddressed", FIELD_TEXT, .choices = "everyone first nobody",                           \
          .fallback = "\"everyone\"",                                                              \
          .about = "Which agents answer a person who mentions nobody." },                          \
    {                                                                                              \
        "chain_limit", FIELD_INTEGER,                                                              \
            .min = 1, .max = MAX_CHAIN_LIMIT, .fallback = "5",                                     \
            .about = "The most answers in a row, each called for by the last."                     \
    }

static const Shape room_input = {
    .fields = FIELDS({ NAME_FIELD },
                     { "agent_ids", FIELD_ID, .list = true, .max_items = MAX_ROOM_AGENTS,
                       .about = "Its agents, in the order in which they answer." },
                     { "user_ids", FIELD_ID, .list = true, .max_items = MAX_ROOM_PEOPLE,
                       .fallback = "[]", .about = "Its people, besides its owner." },
                     SETTING_FIELDS),
};

static const Shape member_shape = {
    .name = "RoomMember",
    .fields = FIELDS(ID_FIELD, { "name", FIELD_TEXT, .about = "After an @, it mentions them." }),
};

static const Shape answer_shape = {
    .name = "RoomAnswer",
    .fields = FIELDS(
        ID_FIELD, { "agent_id", FIELD_ID, .about = "Who is to answer." },
        { "name", FIELD_TEXT, .about = "That agent's." },
        { "user_id", FIELD_ID, .about = "For whom it acts, and who pays." },
        { "status", FIELD_TEXT, .choices = "queued answering waiting", .about = "How it stands." },
        { "waiting_for", FIELD_TEXT, .nullable = true, .about = "As its run has it." },
        { "chat_id", FIELD_ID, .about = "That chat's events stream the answer." },
        { "run_id", FIELD_ID, .nullable = true, .about = "Once it has begun." }),
};

static const Shape room_shape = {
    .name = "Room",
    .columns = "id name mode messages updated_at",
    .whole = true,
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, { NAME_FIELD }, SETTING_FIELDS,
        { "messages", FIELD_INTEGER, .about = "The number of its latest message." },
        { "agents", FIELD_RECORD, .shape = &member_shape, .list = true, .about = "In order." },
        { "people", FIELD_RECORD, .shape = &member_shape, .list = true,
          .about = "With its owner." },
        { "connectors", FIELD_TEXT, .list = true, .about = "The names of those that post here." },
        { "answers", FIELD_RECORD, .shape = &answer_shape, .list = true,
          .about = "Those that are to come." },
        CREATED_FIELD, { "updated_at", FIELD_TIME, .about = "When it was last spoken in." }),
};

bool room_check_member(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db, "SELECT WHERE is_in_room($1, $2)",
                     DB_ARGS(request->id.text, request->user.text), "room", error);
    return rows != NULL;
}

/* A stranger takes no lock, and someone who was removed while they waited for it is found out. */
bool room_lock(Request *request, Graph *room, GError **error)
{
    return room_check_member(request, error) &&
           graph_lock(request->db, request->id.text, room, error) &&
           room_check_member(request, error);
}

static bool is_owner(const Request *request, const Graph *room)
{
    return g_str_equal(room->owner.text, request->user.text);
}

static bool lock_own(Request *request, Graph *room, GError **error)
{
    return room_lock(request, room, error) &&
           (is_owner(request, room) ||
            fail(error, APP_ERROR_FORBIDDEN, "Only a room's owner may change it."));
}

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_ROOMS " WHERE me.user_id = $1 AND r.id = $2",
                           DB_ARGS(request->user.text, id), "room", error);
}

static bool set_members(Request *request, const Graph *room, GError **error)
{
    return room_set_members(room, json_object_get(request->input, "agent_ids"),
                            json_object_get(request->input, "user_ids"), error);
}

/* Operations */

#define SETTING_VALUES(request)                                                                    \
    request_text(request, "name"), request_text(request, "mode"),                                  \
        request_text(request, "unaddressed"),                                                      \
        DB_INT(json_get_int((request)->input, "chain_limit"))

static json_t *create_room(Request *request, GError **error)
{
    Id id = id_new();
    const NewGraph new_graph = { id.text, request->user.text, ORIGIN_ROOM,
                                 .width = ANSWERS_AT_ONCE };
    Graph room;
    if (!graph_open(request->db, &new_graph, &room, error))
        return NULL;
    db_defer(request->db,
             "WITH r AS (INSERT INTO rooms (id, owner_id, name, mode, unaddressed, chain_limit)"
             " VALUES ($1, $2, btrim($3), $4, $5, $6)) INSERT INTO room_people VALUES ($1, $2)",
             DB_ARGS(id.text, request->user.text, SETTING_VALUES(request)), NULL);
    bool is_made = set_members(request, &room, error);
    room_hint(request->db, id.text);
    return is_made ? fetch(request, id.text, error) : NULL;
}

static json_t *list_rooms(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_ROOMS " WHERE me.user_id = $3 AND me.room_id > " SQL_AFTER_CURSOR
                                   " ORDER BY me.room_id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_room(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *update_room(Request *request, GError **error)
{
    Graph room;
    if (!lock_own(request, &room, error))
        return NULL;
    db_defer(request->db,
             "UPDATE rooms SET name = coalesce(btrim($2), name), mode = coalesce($3, mode),"
             " unaddressed = coalesce($4, unaddressed),"
             " chain_limit = coalesce(nullif($5::integer, 0), chain_limit) WHERE id = $1",
             DB_ARGS(room.id.text, SETTING_VALUES(request)), NULL);
    bool is_changed = set_members(request, &room, error);
    room_hint(request->db, room.id.text);
    return is_changed ? get_room(request, error) : NULL;
}

/* The room's owner stops every answer, and anyone else their own. */
static bool stop_answers(Request *request, const Graph *room, GError **error)
{
    g_autoptr(PGresult) answers = db_query(
        request->db, SELECT_OPEN_ANSWERS " AND (owner_id = $2 OR $3)",
        DB_ARGS(room->id.text, request->user.text, DB_BOOL(is_owner(request, room))), error);
    return room_cancel(room, answers, NULL, error);
}

static json_t *stop_room(Request *request, GError **error)
{
    Graph room;
    bool is_stopped = room_lock(request, &room, error) && stop_answers(request, &room, error);
    return is_stopped ? get_room(request, error) : NULL;
}

static json_t *leave_room(Request *request, GError **error)
{
    Graph room;
    if (!room_lock(request, &room, error))
        return NULL;
    if (is_owner(request, &room))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "A room's owner cannot leave it, only delete it.");
    room_hint(request->db, room.id.text);
    db_defer(request->db, "DELETE FROM room_people WHERE room_id = $1 AND user_id = $2",
             DB_ARGS(room.id.text, request->user.text), NULL);
    return room_follow_members(&room, error) ? json_null() : NULL;
}

static json_t *delete_room(Request *request, GError **error)
{
    Graph room;
    if (!lock_own(request, &room, error) || !stop_answers(request, &room, error))
        return NULL;
    room_hint(request->db, room.id.text);
    graph_delete(&room);
    return json_null();
}

const Operation room_operations[] = {
    { "POST", "/api/rooms", "rooms create", ACCESS_MEMBER, create_room,
      "Put people and agents in one conversation", .body = &room_input, .output = &room_shape,
      .status = 201, .transaction = true },
    { "GET", "/api/rooms", "rooms list", ACCESS_VIEWER, list_rooms,
      "List the rooms that you are in", .query = &page_query, .output = &room_shape, .list = true },
    { "GET", "/api/rooms/{id}", "rooms get", ACCESS_VIEWER, get_room,
      "Show a room, its members and who is answering", .output = &room_shape },
    { "PATCH", "/api/rooms/{id}", "rooms update", ACCESS_MEMBER, update_room,
      "Change a room's settings, or replace its agents or people", .body = &room_input,
      .output = &room_shape, .transaction = true },
    { "POST", "/api/rooms/{id}/stop", "rooms stop", ACCESS_MEMBER, stop_room,
      "Stop the answers to your messages or, in your own room, all", .output = &room_shape,
      .transaction = true },
    { "POST", "/api/rooms/{id}/leave", "rooms leave", ACCESS_MEMBER, leave_room, "Leave a room",
      .transaction = true },
    { "DELETE", "/api/rooms/{id}", "rooms delete", ACCESS_MEMBER, delete_room,
      "Delete a room, with all that was said in it", .transaction = true },
    { 0 },
};
