/* room.c - The tools of an agent that answers in a room. Its chat says what it may see. */
#include "common/room/transcript.h"
#include "services/chat/tools/tables.h"

static PGresult *read_seat(const ToolCall *call, GError **error)
{
    return db_query_one(call->db,
                        "SELECT room_id, conversation_id, agent_id FROM room_seats"
                        " JOIN chats ON id = chat_id WHERE chat_id = $1",
                        DB_ARGS(call->run->chat.text), "room for this chat", error);
}

static bool read_back(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) seat = read_seat(call, error);
    if (!seat)
        return false;
    const Passage passage = {
        .room_id = row_text(seat, 0, "room_id"),
        .conversation_id = row_text(seat, 0, "conversation_id"),
        .before = tool_int(call, "before"),
        .limit = (int)tool_int(call, "limit"),
        .max_bytes = MAX_MESSAGE_BYTES,
    };
    if (!transcript_recite(call->db, &passage, result->text, error))
        return false;
    if (result->text->len == 0)
        g_string_append(result->text, "There are no messages before that one.");
    return true;
}

static bool react(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) seat = read_seat(call, error);
    if (!seat)
        return false;
    Reaction reaction = {
        .room_id = row_text(seat, 0, "room_id"),
        .number = tool_int(call, "number"),
        .emoji = tool_text(call, "emoji"),
        .person_id = call->run->owner.text,
        .agent_id = row_text(seat, 0, "agent_id"),
        .conversation_id = row_text(seat, 0, "conversation_id"),
    };
    if (!db_transact(call->db, transcript_react, &reaction, error))
        return false;
    g_string_append(result->text, "Done.");
    return true;
}

const Tool room_tools[] = {
    {
        .name = "room_read",
        .description = "Read earlier messages of the room.",
        .input = SHAPE({ "before", FIELD_INTEGER, .min = 1, .max = G_MAXINT,
                         .about = "Gives those with a lower number than this." },
                       { "limit", FIELD_INTEGER, .min = 1, .max = 100, .fallback = "20" }),
        .effect = TOOL_READS,
        .listed = true,
        .for_face = "room",
        .run = read_back,
    },
    {
        .name = "room_react",
        .description = "React to a message of the room with an emoji.",
        .input = SHAPE({ "number", FIELD_INTEGER, .min = 1, .max = G_MAXINT },
                       { "emoji", FIELD_LINE, .max = 40 }),
        .effect = TOOL_NOTES,
        .listed = true,
        .for_face = "room",
        .run = react,
    },
    { 0 },
};
