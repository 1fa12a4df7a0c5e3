#include "services/chat/coding/permission.h"

#include "services/chat/tools/registry.h"
#include "services/chat/turn/hooked.h"

typedef struct {
    const char *name;
    const char *policy; /* one of CODING_POLICIES */
    const char *like;   /* Covey's own tool for this; if that is off, so is this */
} Kind;

static const Kind kinds[] = {
    { "coding_execute", "coding_execute", "shell" }, { "coding_edit", "coding_edit", "edit_file" },
    { "coding_delete", "coding_edit", "edit_file" }, { "coding_move", "coding_edit", "edit_file" },
    { "coding_fetch", "coding_fetch", "web_fetch" }, { NULL, "coding_other", NULL },
};

static const Kind *kind_of(const char *name)
{
    const Kind *kind = kinds;
    while (kind->name && !g_str_equal(kind->name, name))
        kind++;
    return kind;
}

GateVerdict permission_check(const Turn *turn, const json_t *question, GError **error)
{
    const Lineup *lineup = turn->lineup;
    /* The program has chosen to ask, so unless a policy says otherwise, the person is asked. */
    ToolEntry entry = { .tool = { .name = json_get_text(question, "name") ?: "",
                                  .effect = TOOL_OUTSIDE } };
    const Kind *kind = kind_of(entry.tool.name);
    bool is_off = kind->like && policy_is_off(kind->like, &lineup->policies);
    bool writes = g_str_equal(kind->policy, "coding_edit");
    Policies policies = lineup->policies;
    json_auto_t *chosen = json_pack("{s:s*}", entry.tool.name,
                                    is_off ? "off" : json_get_text(policies.chosen, kind->policy));
    policies.chosen = chosen;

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
            .policies = &policies,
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
