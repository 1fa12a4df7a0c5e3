#include "common/policy.h"

#include <glib.h>

static const char *const names[] = {
    [POLICY_ALLOW] = "allow",
    [POLICY_ASK] = "ask",
    [POLICY_OFF] = "off",
};

const char *policy_name(Policy policy)
{
    return names[policy];
}

Policy policy_chosen(const char *choice, bool may_waive, Policy usual)
{
    for (Policy policy = may_waive ? POLICY_ALLOW : POLICY_ASK; policy <= POLICY_OFF; policy++)
        if (g_strcmp0(choice, names[policy]) == 0)
            return policy;
    return usual;
}
