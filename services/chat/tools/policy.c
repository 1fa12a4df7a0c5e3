#include "services/chat/tools/policy.h"

#include "services/chat/mcp/tool.h"

#define IS_ANY(name, ...) g_strv_contains((const char *[]){ __VA_ARGS__, NULL }, name)

static bool is_operation(const ToolEntry *entry)
{
    return entry->method != NULL;
}

/* A beat, or an answer in a room, that waited would hold up all those after it. Nobody is there to
 * answer a beat or a check, and in a room one asks by replying. A reminder would never reach it. */
static bool origin_forbids(const Tool *tool, RunOrigin origin)
{
    if (origin == ORIGIN_CHECK)
        return tool->effect != TOOL_READS ||
               IS_ANY(tool->name, "spawn_workers", "wait_for_workers", "ask_human");
    if (origin == ORIGIN_ROOM && g_str_equal(tool->name, "remind"))
        return true;
    return (origin == ORIGIN_HEARTBEAT || origin == ORIGIN_ROOM) &&
           IS_ANY(tool->name, "wait", "terminal_wait", "spawn_workers", "wait_for_workers",
                  "ask_human");
}

static bool is_forbidden(const ToolEntry *entry, const Policies *policies)
{
    const char *name = entry->tool.name;
    /* Nothing of an account is read into a shared chat. A board decides for itself. */
    if (policies->is_shared && g_strcmp0(entry->method, "GET") == 0 &&
        !IS_ANY(name, "tasks_list", "tasks_get"))
        return true;
    if (policies->is_guest && (is_operation(entry) || g_str_has_prefix(name, "memory_") ||
                               IS_ANY(name, "spawn_workers", "wait_for_workers")))
        return true;
    return (policies->is_only_to_view && entry->tool.effect == TOOL_SANDBOXED) ||
           (policies->is_one_off && g_str_equal(name, "ask_human")) ||
           origin_forbids(&entry->tool, policies->origin);
}

/* Another member's agent must not look into a person's account or memory unasked, nor carry off in
 * an address what its owner cannot see. */
static bool is_suspect(const ToolEntry *entry, const Policies *policies)
{
    const char *name = entry->tool.name;
    return policies->is_borrowed &&
           (is_operation(entry) || (policies->is_strangers && g_str_equal(name, "web_fetch")) ||
            (!policies->is_shared &&
             IS_ANY(name, "memory_search", "knowledge_search", "knowledge_read")));
}

/* Nor can it waive a person's approvals. A memory for others always takes its person's word. */
static bool may_be_waived(const ToolEntry *entry, const Policies *policies)
{
    return !policies->is_borrowed && !(policies->is_shared && is_operation(entry)) &&
           !g_str_equal(entry->tool.name, "memory_share");
}

/* mcp_SERVER_* stands for each of a server's tools that has no policy of its own. */
static const char *servers_choice(const char *name, const Policies *policies)
{
    const char *end = mcp_is_tool_name(name) ? strchr(name + strlen(MCP_PREFIX), '_') : NULL;
    g_autofree char *pattern = end ? g_strdup_printf("%.*s_*", (int)(end - name), name) : NULL;
    return pattern ? json_get_text(policies->chosen, pattern) : NULL;
}

static Policy decide(const ToolEntry *entry, const Policies *policies, Policy usual)
{
    if (is_forbidden(entry, policies))
        return POLICY_OFF;

    const char *name = entry->tool.name;
    bool may_waive = may_be_waived(entry, policies);
    Policy policy = is_suspect(entry, policies) ? POLICY_ASK : usual;
    policy = policy_chosen(servers_choice(name, policies), may_waive, policy);
    return policy_chosen(json_get_text(policies->chosen, name), may_waive, policy);
}

bool policy_is_off(const char *name, const Policies *policies)
{
    return decide(registry_built_in(name), policies, POLICY_ALLOW) == POLICY_OFF;
}

bool policy_is_restricted(const ToolEntry *entry, const Policies *policies)
{
    return decide(entry, policies, POLICY_ALLOW) != POLICY_ALLOW;
}

bool policy_is_waived(const ToolEntry *entry, const Policies *policies)
{
    return decide(entry, policies, POLICY_ASK) == POLICY_ALLOW;
}

/* A terminal is a shell by another name, so its tools are never freer than that. Asking concerns
 * only those that can run something. */
static Policy decide_for_terminal(const ToolEntry *entry, const Policies *policies, Policy usual)
{
    Policy shell = decide(registry_built_in("shell"), policies, usual);
    Policy own = decide(entry, policies, POLICY_ALLOW);
    return shell == POLICY_ASK && !entry->tool.uses_network ? own : MAX(shell, own);
}

Policy policy_of(const ToolEntry *entry, const Policies *policies, bool network)
{
    const Tool *tool = &entry->tool;
    Policy usual = policy_usual(tool->effect == TOOL_OUTSIDE || (tool->uses_network && network));
    if (g_str_has_prefix(tool->name, "terminals_")) /* the operations, which are for /mcp */
        return POLICY_OFF;
    if (g_str_has_prefix(tool->name, "terminal_"))
        return decide_for_terminal(entry, policies, usual);
    return decide(entry, policies, usual);
}
