#include "services/chat/tools/gate.h"

#include "common/chat/undone.h"
#include "common/text.h"
#include "services/chat/tools/fetch_guard.h"

static bool check_decision(const PGresult *approval, GError **error)
{
    const char *status = row_text(approval, 0, "status");
    const char *reason = row_text(approval, 0, "reason");
    if (g_str_equal(status, "allowed"))
        return true;
    if (!g_str_equal(status, "refused"))
        return fail(error, APP_ERROR_FORBIDDEN, UNDONE_EXPIRED " unanswered. Tell the person so.");
    if (text_is_blank(reason))
        return fail(error, APP_ERROR_FORBIDDEN,
                    UNDONE_REFUSED ". Do not try to do it another way.");
    return fail(error, APP_ERROR_FORBIDDEN, UNDONE_REFUSED ", saying: %s", reason);
}

static bool apply_mode(ToolCall *call, GError **error)
{
    const ToolEntry *entry = (const ToolEntry *)call->tool;
    bool only_reads = call->tool->effect == TOOL_READS || g_strcmp0(entry->method, "GET") == 0;
    Leave leave = mode_leave(call->mode, call->tool->name, only_reads, error);
    call->limited = leave == LEAVE_LIMITED;
    if (!call->limited)
        return leave == LEAVE_FULL;

    call->network = false;
    /* An operation runs in another service, which knows nothing of the limit. */
    return !entry->method || json_has_text(call->arguments, "status", "backlog") ||
           fail(error, APP_ERROR_FORBIDDEN,
                NOT_RUN ": in Plan mode a task goes into the backlog, for a person to queue.");
}

static bool find_policy(const ToolCall *call, Policy *policy, GError **error)
{
    const ToolEntry *entry = (const ToolEntry *)call->tool;
    *policy = policy_of(entry, call->policies, call->network);
    if (*policy == POLICY_OFF)
        return fail(error, APP_ERROR_FORBIDDEN, "%s is turned off for this agent.",
                    call->tool->name);

    bool must_ask = false;
    if (g_str_equal(call->tool->name, "web_fetch") && !policy_is_waived(entry, call->policies) &&
        !fetch_guard_check(call, &must_ask, error))
        return false;
    if (must_ask)
        *policy = POLICY_ASK;
    return true;
}

GateVerdict gate_check(ToolCall *call, const char *call_id, bool may_have_waited, GError **error)
{
    Policy policy = POLICY_OFF;
    if (!apply_mode(call, error) || !find_policy(call, &policy, error))
        return GATE_REFUSED;

    /* A refusal holds even if the agent was changed while the call waited. */
    if (policy == POLICY_ALLOW && !may_have_waited)
        return GATE_RUN;

    g_autofree char *arguments = json_format(call->arguments);
    /* This very call's approval comes before one that was given for always. */
    g_autoptr(PGresult) approval = db_query(
        call->db,
        "SELECT status, reason FROM approvals WHERE chat_id = $1 AND owner_id = $6 AND tool = $4"
        " AND (always OR (turn = $2 AND call_id = $3 AND arguments::text = $5)) ORDER BY always LIMIT 1",
        DB_ARGS(call->run->chat.text, DB_INT(call->run->turn), call_id, call->tool->name, arguments,
                call->run->owner.text),
        error);
    if (approval && PQntuples(approval) == 0)
        return policy == POLICY_ALLOW ? GATE_RUN : GATE_ASK;
    return approval && check_decision(approval, error) ? GATE_RUN : GATE_REFUSED;
}
