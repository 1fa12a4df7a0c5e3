#include "services/chat/coding/permission.h"

#include "services/chat/tools/registry.h"
#include "services/chat/turn/hooked.h"

/* Each of these follows the policy that the agent has been given for Covey's own tool. */
static const struct {
    const char *name;
    const char *like;
    bool writes;
} kinds[] = {
    { "coding_execute", "shell", false },   { "coding_edit", "edit_file", true },
    { "coding_delete", "edit_file", true }, { "coding_move", "edit_file", true },
    { "coding_read", "read_file", false },  { "coding_search", "grep", false },
    { "coding_fetch", "web_fetch", false },
};

GateVerdict permission_check(const Turn *turn, const json_t *question, GError **error)
{
    const Lineup *lineup = turn->lineup;
    /* The program has chosen to ask, so unless a policy says otherwise, the person is asked. */
    ToolEntry entry = { .tool = { .name = json_get_text(question, "name"),
                                  .effect = TOOL_OUTSIDE } };
    json_auto_t *policies = json_object();
    bool writes = false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_str_equal(kinds[i].name, entry.tool.name))
            continue;
        json_object_set_new(policies, kinds[i].name,
                            policy_is_off(kinds[i].like, &lineup->policies) ? json_string("off")
                                                                            : NULL);
        writes = kinds[i].writes;
    }

    Call call = {
        .name = (char *)entry.tool.name,
        .arguments = json_object_get(question, "arguments"),
        .hooked = lineup->hooked,
        .tool_call = {
            .tool = &entry.tool,
            .arguments = json_object_get(question, "arguments"),
            .run = turn->run,
            .db = turn->db,
            .cancel = turn->cancel,
            .policies = &(Policies){ .chosen = policies },
            .shared = lineup->shared,
            /* The sandbox holds the rest to the mode. */
            .mode = writes && lineup->mode == MODE_PLAN ? MODE_PLAN : MODE_GENERAL,
        },
    };
    GateVerdict verdict = gate_check(&call.tool_call, json_get_text(question, "id"), true, error);
    if (verdict == GATE_REFUSED || hooked_before_tool(&call))
        return verdict;
    g_propagate_error(error, call.error);
    return GATE_REFUSED;
}
