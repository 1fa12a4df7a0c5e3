#include "services/chat/chats/records.h"

#define CHAT_FIELD                                                                                 \
    {                                                                                              \
        "chat_id", FIELD_ID, .about = "Its chat."                                                  \
    }
#define TURN_FIELD                                                                                 \
    {                                                                                              \
        "turn", FIELD_INTEGER, .about = "Orders a chat's turns; not consecutive."                  \
    }

const Shape attachment_shape = {
    .name = "Attachment",
    .fields = FIELDS(ID_FIELD, { "name", FIELD_TEXT, .about = "The file's name." },
                     { "media_type", FIELD_TEXT, .about = "What its bytes turned out to be." },
                     { "size", FIELD_INTEGER, .about = "In bytes." }),
};

static const Shape call_shape = {
    .name = "ToolCall",
    .fields = FIELDS({ "id", FIELD_TEXT, .about = "Its result's call_id." },
                     { "name", FIELD_TEXT, .about = "The tool, or use_tool." },
                     { "arguments", FIELD_TEXT, .about = "JSON, as the model wrote it." }),
};

const Shape message_shape = {
    .name = "Message",
    .columns = "id role text",
    .fields = FIELDS(
        ID_FIELD, CHAT_FIELD,
        { "user_id", FIELD_ID, .about = "Who sent it, or whose message it answers." },
        { "run_id", FIELD_ID, .nullable = true,
          .about = "Null for history that the chat began with." },
        TURN_FIELD,
        { "role", FIELD_TEXT, .choices = "user assistant tool", .about = "Who wrote it." },
        { "skill", FIELD_TEXT, .nullable = true, .about = "The skill that it called by /name." },
        { "origin", FIELD_TEXT, .nullable = true, .choices = RUN_OWN_ORIGINS,
          .about = "What wrote a `user` message that no person did." },
        { "text", FIELD_TEXT, .about = "Markdown. Empty if the agent chose to say nothing." },
        { "reasoning", FIELD_TEXT, .about = "The thinking that the model showed." },
        { "model", FIELD_TEXT, .nullable = true, .about = "The model that wrote it." },
        { "truncated", FIELD_BOOLEAN, .about = "True if it stopped at the output limit." },
        { "attachments", FIELD_RECORD, .shape = &attachment_shape, .list = true },
        { "tool_calls", FIELD_RECORD, .shape = &call_shape, .list = true, .nullable = true,
          .about = "The calls that a reply makes." },
        { "call_id", FIELD_TEXT, .nullable = true,
          .about = "The call that a tool's message answers." },
        { "tool", FIELD_TEXT, .nullable = true, .about = "The tool that was called." },
        { "is_error", FIELD_BOOLEAN, .about = "True if the call failed or was not made." },
        { "details", FIELD_ANY,
          .about =
              "More about the result, such as a diff, or `undone` for why it was not made; or null." },
        { "trimmed", FIELD_BOOLEAN, .about = "True if the whole result is longer than text." },
        CREATED_FIELD),
};

const Shape run_shape = {
    .name = "Run",
    .columns = "id status waiting_for notice",
    .fields = FIELDS(
        ID_FIELD, CHAT_FIELD, TURN_FIELD,
        { "user_id", FIELD_ID, .about = "The person for whom it acts." },
        { "origin", FIELD_TEXT, .choices = "person " RUN_OWN_ORIGINS,
          .about =
              "What started it. A check evaluates a mission; results are those of workers that nobody waited for." },
        { "origin_id", FIELD_ID, .nullable = true,
          .about =
              "That schedule, mission, board, swarm, room or workflow run, the chat that sent a worker, or the agent whose heartbeat it is." },
        { "quiet", FIELD_BOOLEAN,
          .about = "True for a heartbeat with nothing to say, which is not shown." },
        { "autonomous", FIELD_BOOLEAN, .about = "True if no person is waiting for it." },
        { "status", FIELD_TEXT, .choices = "queued running waiting completed failed cancelled",
          .about = "The last three are final." },
        { "error", FIELD_TEXT, .nullable = true, .about = "Why it failed." },
        { "budget_refusal", FIELD_TEXT, .nullable = true, .choices = BUDGET_REFUSALS,
          .about = "Set if it failed because a budget ruled it out." },
        { "notice", FIELD_TEXT, .nullable = true,
          .about = "Why it is taking longer, what it asks, or why Covey cancelled it." },
        { "waiting_for", FIELD_TEXT, .nullable = true, .choices = RUN_WAITS,
          .about = "Why it is parked." },
        { "wakes_at", FIELD_TIME, .nullable = true,
          .about = "When it stops waiting, at the latest." },
        { "steps", FIELD_INTEGER, .about = "How many replies the model has given in it." },
        { "partial_text", FIELD_TEXT,
          .about = "What it had streamed, if it failed or was cancelled." },
        { "retried", FIELD_BOOLEAN, .about = "True once another run has replaced it." }, USD_FIELDS,
        { "input_tokens", FIELD_INTEGER, .about = "Over all its model calls." },
        { "output_tokens", FIELD_INTEGER, .about = "Over all its model calls." }, CREATED_FIELD,
        { "started_at", FIELD_TIME, .nullable = true, .about = "When a worker first took it." },
        { "finished_at", FIELD_TIME, .nullable = true, .about = "When it ended." }),
};

const Shape ticket_shape = {
    .name = "Ticket",
    .fields = FIELDS({ "message_id", FIELD_ID, .about = "The stored message." },
                     { "run_id", FIELD_ID, .about = "The run that answers it." }, CHAT_FIELD),
};

json_t *ticket_record(const RunTicket *ticket)
{
    return json_pack("{s:s, s:s, s:s}", "message_id", ticket->message.text, "run_id",
                     ticket->run.text, "chat_id", ticket->chat.text);
}
