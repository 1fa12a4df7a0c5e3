/* policy.h - Whether a run may use a tool freely, after asking, or not at all. */
#pragma once

#include "common/policy.h"
#include "services/chat/tools/registry.h"

/* The agent's departures from the defaults, and what in a run's setting makes those stricter. A
 * zeroed one gives the defaults. */
struct Policies {
    json_t *chosen; /* by tool; may be NULL */
    RunOrigin origin;
    bool is_borrowed;     /* the agent is another member's */
    bool is_strangers;    /* and not that of the chat's owner either */
    bool is_shared;       /* the chat is */
    bool is_one_off;      /* it serves one call, and nobody reads it */
    bool is_guest;        /* the person has no account */
    bool is_only_to_view; /* the project is */
};

Policy policy_of(const ToolEntry *entry, const Policies *policies, bool network);

/* For a built-in tool. */
bool policy_is_off(const char *name, const Policies *policies);

/* True if the agent or the setting, rather than the default, has it ask or be off. */
bool policy_is_restricted(const ToolEntry *entry, const Policies *policies);

/* True if the agent, rather than the default, allows it. */
bool policy_is_waived(const ToolEntry *entry, const Policies *policies);
