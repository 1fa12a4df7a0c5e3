/* messages.c - Reading and writing in a room. */
#include "common/api/page.h"
#include "common/room/post.h"
#include "services/missions/graph/step.h"
#include "services/missions/rooms/operations.h"

#define ROOM_MESSAGE_COLUMNS                                                                       \
    "m.id, number, kind, name, text, m.owner_id AS user_id, agent_id, chat_id, reply_to,"          \
    " conversation_id, m.created_at, array_to_json(array(SELECT json_build_object('emoji', emoji," \
    "  'speaker_id', speaker_id, 'name', name) FROM room_reactions WHERE message_id = m.id"        \
    "  ORDER BY id)) AS reactions"

#define NUMBER_FIELD(name) name, FIELD_INTEGER, .min = 1, .max = G_MAXINT
#define EMOJI_FIELD "emoji", FIELD_LINE, .max = 40, .about = "Such as 👍."

static const Shape reaction_shape = {
    .name = "RoomReaction",
    .fields = FIELDS({ EMOJI_FIELD }, { "speaker_id", FIELD_ID, .about = "A person or an agent." },
                     { "name", FIELD_TEXT, .about = "Theirs." }),
};

static const Shape message_shape = {
    .name = "RoomMessage",
    .columns = "number name text",
    .fields = FIELDS(
        ID_FIELD, { NUMBER_FIELD("number"), .about = "Its place in the room, from 1." },
        { "kind", FIELD_TEXT, .choices = "person agent notice", .about = "Whose words these are." },
        { "name", FIELD_TEXT, .about = "Its speaker's, at the time." },
        { "text", FIELD_TEXT, .about = "What was said." },
        { "user_id", FIELD_ID, .about = "The person who said it, or whose message led to it." },
        { "agent_id", FIELD_ID, .nullable = true, .about = "The agent that said it." },
        { "chat_id", FIELD_ID, .nullable = true, .about = "Shows what that agent did." },
        { NUMBER_FIELD("reply_to"), .nullable = true, .about = "The message that it replies to." },
        { "conversation_id", FIELD_ID, .nullable = true,
          .about = "Set if it was also said on a chat platform." },
        { "reactions", FIELD_RECORD, .shape = &reaction_shape, .list = true,
          .about = "Oldest first." },
        CREATED_FIELD),
};

static const Shape page_shape = {
    .name = "RoomTranscript",
    .backward = true,
    .fields = FIELDS(
        { "items", FIELD_RECORD, .shape = &message_shape, .list = true, .about = "Oldest first." },
        { "next", FIELD_TEXT, .nullable = true, .about = "The cursor of the page before." }),
};

static json_t *fetch(Request *request, int64_t number, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " ROOM_MESSAGE_COLUMNS
                           " FROM room_messages m WHERE room_id = $1 AND number = $2",
                           DB_ARGS(request->id.text, DB_INT(number)), "message", error);
}

static json_t *list_messages(Request *request, GError **error)
{
    if (!room_check_member(request, error))
        return NULL;
    /* A page ends with the message that takes it past 2 MB. */
    return page_fetch_backwards(
        request,
        "SELECT " ROOM_MESSAGE_COLUMNS ", number AS _cursor, bytes >= 2e6 AS _fills_page"
        " FROM (SELECT *, sum(octet_length(text)) OVER (ORDER BY number DESC) AS bytes"
        "  FROM (SELECT * FROM room_messages WHERE room_id = $3"
        "  AND number < coalesce($1::bigint, 1e18::bigint) ORDER BY number DESC LIMIT $2) latest) m"
        " WHERE bytes - octet_length(text) < 2e6 ORDER BY number DESC",
        DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

static json_t *post_message(Request *request, GError **error)
{
    const RoomMessage message = {
        .kind = "person",
        .origin = &(Origin){ .person = request->user, .shared = true },
        .text = request_text(request, "text"),
        .reply_to = json_get_int(request->input, "reply_to"),
        .dedupe_key = request_text(request, "dedupe_key"),
    };
    Graph room;
    if (!room_lock(request, &room, error))
        return NULL;
    int64_t number = room_post(&room, &message, error);
    return number > 0 && graph_step(&room, error) ? fetch(request, number, error) : NULL;
}

static json_t *react(Request *request, GError **error)
{
    Reaction reaction = {
        .room_id = request->id.text,
        .number = json_get_int(request->input, "number"),
        .emoji = request_text(request, "emoji"),
        .person_id = request->user.text,
        .removes = json_get_bool(request->input, "remove"),
    };
    bool is_done =
        room_check_member(request, error) && transcript_react(request->db, &reaction, error);
    return is_done ? fetch(request, reaction.number, error) : NULL;
}

const Operation room_message_operations[] = {
    { "GET", "/api/rooms/{id}/messages", "rooms messages", ACCESS_VIEWER, list_messages,
      "Read a room's latest messages", .query = &page_query, .output = &page_shape },
    { "POST", "/api/rooms/{id}/messages", "rooms post", ACCESS_MEMBER, post_message,
      "Say something in a room",
      .body =
          SHAPE({ "text", FIELD_TEXT, .about = "@name or @all calls on agents." },
                { NUMBER_FIELD("reply_to"), .optional = true,
                  .about = "The number of a message. If it is an agent's, that agent answers." },
                { "dedupe_key", FIELD_TEXT, .optional = true, .min = 1, .max = 200,
                  .about = "Posting again with the same key gives the first message." }),
      .output = &message_shape, .status = 202, .transaction = true, .audit = AUDIT_NEVER },
    { "POST", "/api/rooms/{id}/reactions", "rooms react", ACCESS_MEMBER, react,
      "React to a message in a room, or take that back",
      .body = SHAPE({ NUMBER_FIELD("number"), .about = "The message's." }, { EMOJI_FIELD },
                    { "remove", FIELD_BOOLEAN, .fallback = "false", .about = "Takes it back." }),
      .output = &message_shape, .transaction = true, .audit = AUDIT_NEVER },
    { 0 },
};
