#include "services/chat/turn/hooked.h"

#include "common/chat/undone.h"
#include "common/fence.h"
#include "common/text.h"
#include "services/chat/extensions/hooks.h"

#define WITHHELD "[An extension withheld this message.]"
#define CUT_NOTE "\n[The rest is left out: an extension checks results, and takes at most 1 MiB.]"

static Hooks hooks_of_turn(const Turn *turn)
{
    return (Hooks){ turn->lineup->hooked, turn->run, turn->db, turn->cancel, turn->lineup->shared };
}

static Hooks hooks_of_call(const Call *call)
{
    const ToolCall *made = &call->tool_call;
    return (Hooks){ call->hooked, made->run, made->db, made->cancel, made->shared };
}

/* Ends the run, for an error of hooks_ask(). Returns false. */
static bool end_run(Turn *turn, const char *what, const GError *cause, RunReport *report)
{
    g_autofree char *sentence = g_strconcat(what, " ", cause->message, NULL);
    bool is_cancelled = error_is(cause, APP_ERROR_CANCELLED);
    report->outcome = is_cancelled ? OUTCOME_INTERRUPTED : OUTCOME_FAILED;
    report->cause = is_cancelled ? NULL : sentence;
    return turn_report(turn, report);
}

/* Messages */

/* An earlier turn's may be among them, if that was cancelled or refused. */
static PGresult *read_unheard(const Turn *turn, GError **error)
{
    const Run *run = turn->run;
    return db_query(
        turn->db,
        "WITH reply AS (SELECT turn, version FROM messages WHERE chat_id = $1 AND turn <= $2"
        "  AND role = 'assistant' AND turn NOT IN (SELECT turn FROM runs WHERE chat_id = $1"
        "   AND NOT in_history AND turn <> $2) ORDER BY turn DESC, version DESC LIMIT 1)"
        " SELECT id, text, turn = $2 AS is_own FROM messages m WHERE chat_id = $1 AND turn <= $2"
        " AND (turn, version) > (coalesce((SELECT turn FROM reply), 0),"
        "  coalesce((SELECT version FROM reply), 0))"
        " AND role = 'user' AND NOT imported AND (turn = $2 OR (NOT $3 AND " SQL_IN_HISTORY "))"
        " AND NOT EXISTS (SELECT FROM rewrites WHERE message_id = m.id) ORDER BY turn, version",
        DB_ARGS(run->chat.text, DB_INT(run->turn), DB_BOOL(run->standalone)), error);
}

/* text is NULL if it stays as it is. An answer to ask_human is also quoted in that call's result,
 * which must not give away what was changed. */
static bool store_rewrite(const Turn *turn, const char *id, const char *text, GError **error)
{
    return db_exec(
        turn->db,
        "INSERT INTO rewrites (message_id, chat_id, text)"
        " SELECT id, chat_id, $2 FROM messages WHERE id = $1"
        " UNION ALL SELECT q.id, q.chat_id, 'The person answered in the next message.'"
        "  FROM messages m JOIN messages q USING (chat_id, turn) WHERE m.id = $1"
        "  AND $2::text IS NOT NULL AND q.tool = 'ask_human' AND NOT q.is_error AND NOT EXISTS ("
        "   SELECT FROM messages WHERE (chat_id, turn) = (q.chat_id, q.turn) AND role = 'assistant'"
        "   AND version > q.version) ON CONFLICT DO NOTHING",
        DB_ARGS(id, text), error);
}

static bool hear(Turn *turn, const PGresult *rows, int row)
{
    const Hooks hooks = hooks_of_turn(turn);
    const char *sent = row_text(rows, row, "text");
    json_auto_t *event = json_pack("{s:s}", "text", sent);
    g_autoptr(GError) cause = NULL;
    bool passes = hooks_ask(&hooks, HOOK_INBOUND, event, &cause);
    if (error_is(cause, APP_ERROR_CANCELLED))
        return turn_abandon(turn, cause);

    const char *text = json_get_text(event, "text");
    const char *rewrite = !passes || text_is_blank(text) ? WITHHELD : text;
    bool is_same = passes && g_str_equal(text, sent);
    /* A refusal is reported first: were the worker to die between the two, the next would ask
     * again, rather than answer a message that was withheld. */
    bool goes_on = passes || !row_bool(rows, row, "is_own") ||
                   end_run(turn, "The agent was not given this message.", cause,
                           &(RunReport){ .leaves_history = true });
    g_autoptr(GError) unstored = NULL;
    if (!store_rewrite(turn, row_text(rows, row, "id"), is_same ? NULL : rewrite, &unstored))
        return goes_on && turn_abandon(turn, unstored);
    return goes_on;
}

bool hooked_inbound(Turn *turn)
{
    if (!hooks_has(turn->lineup->hooked, HOOK_INBOUND))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(PGresult) rows = read_unheard(turn, &cause);
    if (!rows)
        return turn_abandon(turn, cause);
    for (int row = 0; row < PQntuples(rows); row++)
        if (!hear(turn, rows, row))
            return false;
    return true;
}

bool hooked_holds_replies(const Turn *turn)
{
    return hooks_has(turn->lineup->hooked, HOOK_OUTBOUND);
}

bool hooked_outbound(Turn *turn, GString *text, RunReport *report)
{
    if (!hooked_holds_replies(turn) || text_is_blank(text->str))
        return true;
    const Hooks hooks = hooks_of_turn(turn);
    json_auto_t *event = json_pack("{s:s}", "text", text->str);
    g_autoptr(GError) cause = NULL;
    if (!hooks_ask(&hooks, HOOK_OUTBOUND, event, &cause))
        return end_run(turn, "The reply was withheld.", cause, report);
    g_string_assign(text, json_get_text(event, "text"));
    return true;
}

void hooked_turn_ended(const Turn *turn, const RunReport *report)
{
    bool failed = report->outcome == OUTCOME_FAILED;
    if (!turn->lineup || !hooks_has(turn->lineup->hooked, HOOK_TURN_ENDED) || turn->run->compacts ||
        (!failed && report->outcome != OUTCOME_COMPLETED))
        return;
    const NewMessage *first = report->n_messages > 0 ? report->messages : NULL;
    json_auto_t *event =
        json_pack("{s:s, s:s?, s:s?}", "status", failed ? "failed" : "completed", "text",
                  first && !first->call_id ? first->text : NULL, "error", report->cause);
    Hooks hooks = hooks_of_turn(turn);
    hooks.cancel = NULL; /* the lease has ended with the run, which would call this off */
    hooks_tell(&hooks, HOOK_TURN_ENDED, event);
}

/* Tools */

bool hooked_before_tool(Call *call)
{
    if (!hooks_has(call->hooked, HOOK_BEFORE_TOOL))
        return true;
    const Hooks hooks = hooks_of_call(call);
    json_auto_t *event = json_pack("{s:s, s:O}", "tool", call->name, "arguments", call->arguments);
    if (hooks_ask(&hooks, HOOK_BEFORE_TOOL, event, &call->error))
        return true;
    g_prefix_error(&call->error, NOT_RUN ". ");
    return false;
}

/* The result as the model would be shown it, before any trimming. */
static GString *outcome_text(const Call *call)
{
    const char *text = call->result.text->str;
    size_t length = text_fit(text, MAX_HOOK_TEXT_BYTES);
    GString *outcome = g_string_new_len(text, (gssize)length);
    if (text[length])
        g_string_append(outcome, CUT_NOTE);
    if (call->error)
        g_string_append_printf(outcome, "%s%s", *text ? "\n" : "", error_detail(call->error));
    return outcome;
}

/* What came from outside stays marked as such, whatever a hook makes of it. */
static void take_outcome(GString *outcome, const char *text)
{
    static const char opening[] = "<" UNTRUSTED_TAG;
    bool lost_fence = strstr(outcome->str, opening) && !strstr(text, opening);
    g_string_truncate(outcome, 0);
    if (lost_fence)
        fence_append(outcome, text);
    else
        g_string_append(outcome, text);
}

void hooked_after_tool(Call *call)
{
    if (!hooks_has(call->hooked, HOOK_AFTER_TOOL) || call->result.wait.kind ||
        error_is(call->error, APP_ERROR_CANCELLED))
        return;
    const Hooks hooks = hooks_of_call(call);
    g_autoptr(GString) outcome = outcome_text(call);
    bool is_error = call->error != NULL;
    json_auto_t *event = json_pack("{s:s, s:O, s:s, s:b}", "tool", call->name, "arguments",
                                   call->arguments, "text", outcome->str, "is_error", is_error);
    g_clear_error(&call->error);
    g_string_truncate(call->result.text, 0);

    if (!hooks_ask(&hooks, HOOK_AFTER_TOOL, event, &call->error)) {
        g_prefix_error(&call->error, "The tool ran, and its result was withheld. ");
        json_object_clear(call->result.details);
        json_array_clear(call->result.attachment_ids);
        return;
    }
    take_outcome(outcome, json_get_text(event, "text"));
    if (is_error)
        fail(&call->error, APP_ERROR_INVALID, "%s", outcome->str);
    else
        g_string_assign(call->result.text, outcome->str);
}
