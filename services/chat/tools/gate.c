#include "services/chat/tools/gate.h"

#include "common/text.h"
#include "services/chat/mcp/tool.h"
#include "services/chat/tools/registry.h"

static const char *const policy_names[] = {
    [POLICY_ALLOW] = "allow",
    [POLICY_ASK] = "ask",
    [POLICY_OFF] = "off",
};

const char *gate_policy_name(Policy policy)
{
    return policy_names[policy];
}

/* mcp_SERVER_* stands for each of a server's tools that has no policy of its own. */
static const char *chosen_policy(const char *name, const json_t *policies)
{
    const char *chosen = json_get_text(policies, name);
    const char *end = mcp_is_tool_name(name) ? strchr(name + strlen(MCP_PREFIX), '_') : NULL;
    if (chosen || !end)
        return chosen;
    g_autofree char *pattern = g_strdup_printf("%.*s_*", (int)(end - name), name);
    return json_get_text(policies, pattern);
}

static Policy policy_named(const char *chosen, Policy fallback)
{
    for (Policy policy = POLICY_ALLOW; policy <= POLICY_OFF; policy++)
        if (g_strcmp0(chosen, policy_names[policy]) == 0)
            return policy;
    return fallback;
}

/* A terminal is a shell by another name, so its tools are never freer than that. Asking concerns
 * only those that can run something. */
static Policy terminal_policy(const Tool *tool, const json_t *policies, Policy usual)
{
    Policy shell = policy_named(json_get_text(policies, "shell"), usual);
    Policy own = policy_named(json_get_text(policies, tool->name), POLICY_ALLOW);
    return shell == POLICY_ASK && !tool->uses_network ? own : MAX(shell, own);
}

Policy gate_policy(const Tool *tool, const json_t *policies, bool network)
{
    bool asks = tool->effect == TOOL_OUTSIDE || (tool->uses_network && network);
    Policy usual = asks ? POLICY_ASK : POLICY_ALLOW;
    if (g_str_has_prefix(tool->name, "terminals_")) /* the operations, which are for /mcp */
        return POLICY_OFF;
    if (g_str_has_prefix(tool->name, "terminal_"))
        return terminal_policy(tool, policies, usual);
    return policy_named(chosen_policy(tool->name, policies), usual);
}

static bool check_decision(const PGresult *approval, GError **error)
{
    const char *status = row_text(approval, 0, "status");
    const char *reason = row_text(approval, 0, "reason");
    if (g_str_equal(status, "allowed"))
        return true;
    if (!g_str_equal(status, "refused"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Not run: the request for approval expired unanswered. Tell the person so.");
    if (text_is_blank(reason))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Not run: the person refused. Do not try to do it another way.");
    return fail(error, APP_ERROR_FORBIDDEN, "Not run: the person refused, saying: %s", reason);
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
                "Not run: in Plan mode a task goes into the backlog, for a person to queue.");
}

GateVerdict gate_check(ToolCall *call, const char *call_id, bool may_have_waited, GError **error)
{
    if (!apply_mode(call, error))
        return GATE_REFUSED;
    Policy policy = gate_policy(call->tool, call->policies, call->network);
    if (policy == POLICY_OFF) {
        fail(error, APP_ERROR_FORBIDDEN, "%s is turned off for this agent.", call->tool->name);
        return GATE_REFUSED;
    }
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
