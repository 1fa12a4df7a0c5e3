/* policy.h - Whether an agent may use a tool freely, after asking, or not at all: the part of that
 * rule which does not depend on a run. The chat service adds the rest. */
#pragma once

#include <stdbool.h>

typedef enum { POLICY_ALLOW, POLICY_ASK, POLICY_OFF } Policy;

/* SQL that is true if `agents a` is not that of `users u`, nor an admin's. It then cannot waive
 * their approvals. */
#define SQL_IS_BORROWED "(a.owner_id <> u.id AND NOT is_admin(a.owner_id))"

const char *policy_name(Policy policy);

/* For a tool that the agent has no choice for. */
static inline Policy policy_usual(bool reaches_outside)
{
    return reaches_outside ? POLICY_ASK : POLICY_ALLOW;
}

/* The policy that choice names. It is usual if choice is NULL, or allows what may not be waived. */
Policy policy_chosen(const char *choice, bool may_waive, Policy usual);
