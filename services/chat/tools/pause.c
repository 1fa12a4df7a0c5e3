/* pause.c - Tools that park the run. */
#include "common/settings.h"
#include "services/chat/mission/planning.h"
#include "services/chat/tools/tables.h"

enum { MAX_WAIT_SECONDS = 7 * 24 * 60 * 60 };

static bool count_question(Db *db, void *data, GError **error)
{
    const ToolCall *call = data;
    return plan_allow_question(db, call->run->id.text, call->id, error);
}

static bool ask_human(const ToolCall *call, ToolResult *result, GError **error)
{
    if (call->run->origin == ORIGIN_MISSION &&
        !db_transact(call->db, count_question, (void *)call, error))
        return false;
    result->wait = (RunWait){ WAIT_ANSWER, settings.approval_ms, tool_text(call, "question") };
    return true;
}

static bool wait_a_while(const ToolCall *call, ToolResult *result, GError **error G_GNUC_UNUSED)
{
    result->wait =
        (RunWait){ WAIT_TIMER, tool_int(call, "seconds") * 1000, tool_text(call, "reason") };
    return true;
}

const Tool pause_tools[] = {
    {
        .name = "ask_human",
        .description =
            "Ask the person a question and wait for the answer. Use it only when you cannot go on without it.",
        .input = SHAPE({ "question", FIELD_TEXT, .min = 1, .max = 4000 }),
        .effect = TOOL_READS,
        .listed = true,
        .boundary = BOUNDARY_DURABLE_WAIT,
        .woken =
            "Nobody answered in time. Do what you safely can without the answer, and say what is open.",
        .run = ask_human,
    },
    {
        .name = "wait",
        .description =
            "Sleep for a while, at no cost, and then go on. A message from the person ends the wait.",
        .input = SHAPE({ "seconds", FIELD_INTEGER, .min = 1, .max = MAX_WAIT_SECONDS },
                       { "reason", FIELD_TEXT, .optional = true, .max = 200,
                         .about = "Shown to the person." }),
        .effect = TOOL_READS,
        .polls = true,
        .boundary = BOUNDARY_DURABLE_WAIT,
        .woken = "The wait is over.",
        .run = wait_a_while,
    },
    { 0 },
};
