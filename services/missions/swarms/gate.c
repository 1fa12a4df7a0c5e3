#include "services/missions/swarms/gate.h"

#include "common/api/validate.h"
#include "services/missions/swarms/config.h"
#include "services/missions/swarms/declaration.h"

/* Operations on groups are short to write and long to do, so one request may go over a full swarm
 * only this often. */
enum { MAX_PASSES = 20 };

static bool fits(const Shape *shape, json_t *value, GError **error)
{
    json_auto_t *schema = shape_schema(shape, NULL);
    return validate(schema, value, error);
}

/* Settings */

static const Shape *config_shape_of(const json_t *member)
{
    const char *handler = json_get_text(member, "handler");
    if (handler)
        return handler_config_shape(handler);
    return member_is_agent(member) ? &agent_config_shape : &command_config_shape;
}

/* Returns a copy with its defaults. It is copied through text, as it will be when it is stored. */
static json_t *check_settings(const Shape *shape, const json_t *settings, GError **error)
{
    g_autofree char *text = json_format(settings);
    if (strlen(text) > (size_t)MAX_CONFIG_KIB * 1024)
        return fail_null(error, APP_ERROR_INVALID, "It may take at most %d KiB.", MAX_CONFIG_KIB);
    json_auto_t *copy = json_parse_within(text, strlen(text), MAX_CONFIG_DEPTH, NULL);
    if (!copy)
        return fail_null(error, APP_ERROR_INVALID, "It nests more than %d deep.", MAX_CONFIG_DEPTH);
    return fits(shape, copy, error) ? g_steal_pointer(&copy) : NULL;
}

json_t *gate_full_config(const json_t *member)
{
    return check_settings(config_shape_of(member), json_object_get(member, "config"), NULL);
}

json_t *gate_full_options(const SwarmState *state)
{
    return check_settings(&swarm_options_shape, state->options, NULL);
}

static bool check_options(const SwarmState *state, GError **error)
{
    json_auto_t *full = check_settings(&swarm_options_shape, state->options, error);
    if (!full)
        g_prefix_error(error, "In the options: ");
    return full != NULL;
}

static bool check_member(const Gate *gate, const json_t *member, GError **error)
{
    Id id;
    if (member_is_agent(member) &&
        !gate->find_agent(gate->data, json_get_text(member, "agent_id"), &id, error))
        return false;

    const Shape *shape = config_shape_of(member);
    if (!shape)
        return fail(error, APP_ERROR_INVALID, "handler must be metrics, tick or gateway.");
    json_auto_t *full = check_settings(shape, json_object_get(member, "config"), error);
    if (!full)
        g_prefix_error(error, "In the config of %s: ", member_name(member));
    return full != NULL;
}

/* Payloads */

static bool has_one_of(const json_t *payload, const char *one, const char *other, GError **error)
{
    return !json_object_get(payload, one) != !json_object_get(payload, other) ||
           fail(error, APP_ERROR_INVALID, "Give either %s or %s.", one, other);
}

/* Puts the id of the agent that one key names, unless it is an id already, under another key. */
static bool name_to_id(const Gate *gate, json_t *payload, const char *key, const char *id_key,
                       GError **error)
{
    const char *reference = json_get_text(payload, key);
    Id id;
    if (!reference)
        return true;
    if (g_uuid_string_is_valid(reference))
        id = id_from(reference);
    else if (!gate->find_agent(gate->data, reference, &id, error))
        return false;
    json_object_del(payload, key);
    return json_object_set_new(payload, id_key, json_string(id.text)) == 0;
}

static bool settle_bump(const Gate *gate, json_t *payload, GError **error)
{
    if (json_has_text(payload, "migration", "state_migrate") &&
        !json_has_text(payload, "field", "command"))
        return fail(error, APP_ERROR_INVALID,
                    "Only a command can take over another's state. Use the migration restart.");
    return !json_has_text(payload, "field", "agent_id") ||
           (name_to_id(gate, payload, "from", "from", error) &&
            name_to_id(gate, payload, "to", "to", error));
}

/* Applies the rules that a shape cannot state. */
static bool settle(const Gate *gate, const char *op, json_t *payload, GError **error)
{
    if (g_str_equal(op, "add_agent"))
        return has_one_of(payload, "agent", "agent_id", error) &&
               name_to_id(gate, payload, "agent", "agent_id", error);
    if (g_str_equal(op, "add_object"))
        return has_one_of(payload, "handler", "command", error);
    return !g_str_equal(op, "bump_package") || settle_bump(gate, payload, error);
}

/* Operations */

/* Members are checked as the operation leaves them, so no way of changing one can be missed. */
static bool check_effects(const Gate *gate, const GArray *effects, guint first, GError **error)
{
    size_t most = MAX_PASSES * (gate->max_agents + MAX_SWARM_OBJECTS);
    if (effects->len > most)
        return fail(error, APP_ERROR_INVALID,
                    "One request may add, change or remove members at most %zu times.", most);
    for (guint i = first; i < effects->len; i++) {
        const Effect *effect = &g_array_index(effects, Effect, i);
        if (effect->what != MEMBER_REMOVED && !check_member(gate, effect->member, error))
            return false;
    }
    return true;
}

static bool admit(const Gate *gate, Fold *fold, const char *op, json_t *payload, GError **error)
{
    guint first = fold->effects->len;
    return fits(payload_shape(op), payload, error) && settle(gate, op, payload, error) &&
           fold_apply(fold, op, payload, error) &&
           check_effects(gate, fold->effects, first, error) && check_options(fold->state, error);
}

static bool check_size(const SwarmState *state, GError **error)
{
    json_auto_t *json = state_json(state);
    return json_dumpb(json, NULL, 0, JSON_COMPACT) <= (size_t)MAX_STATE_KIB * 1024 ||
           fail(error, APP_ERROR_INVALID, "A swarm may take at most %d KiB as JSON.",
                MAX_STATE_KIB);
}

json_t *gate_admit(const Gate *gate, SwarmState *state, const json_t *ops, GArray *effects,
                   GError **error)
{
    Fold fold = { state, gate->max_agents, effects };
    json_auto_t *admitted = json_deep_copy(ops);
    for (size_t i = 0; i < json_array_size(admitted); i++) {
        json_t *op = json_array_get(admitted, i);
        if (!fits(&swarm_op_shape, op, error) ||
            !admit(gate, &fold, json_get_text(op, "op"), json_object_get(op, "payload"), error)) {
            g_prefix_error(error, "ops[%zu]: ", i);
            return NULL;
        }
    }
    return check_size(state, error) ? g_steal_pointer(&admitted) : NULL;
}

/* Seeds */

static bool admit_each(const Gate *gate, Fold *fold, const char *op, const json_t *declaration,
                       const char *key, GError **error)
{
    const json_t *members = json_object_get(declaration, key);
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_auto_t *payload = json_deep_copy(json_array_get(members, i));
        if (!admit(gate, fold, op, payload, error)) {
            g_prefix_error(error, "%s[%zu]: ", key, i);
            return false;
        }
    }
    return true;
}

static bool admit_topology(const Gate *gate, Fold *fold, const json_t *declaration, GError **error)
{
    json_auto_t *payload = json_pack("{sO}", "edges", json_object_get(declaration, "topology"));
    if (admit(gate, fold, "add_topology_edges", payload, error))
        return true;
    g_prefix_error(error, "topology: ");
    return false;
}

SwarmState *gate_admit_seed(const Gate *gate, json_t *declaration, GArray *effects, GError **error)
{
    if (!fits(&declaration_shape, declaration, error))
        return NULL;

    g_autoptr(SwarmState) state = state_new(NULL);
    Fold fold = { state, gate->max_agents, effects };
    json_auto_t *options = json_pack("{sO}", "options", json_object_get(declaration, "options"));
    if (!admit(gate, &fold, "set_options", options, error) ||
        !admit_each(gate, &fold, "add_agent", declaration, "agents", error) ||
        !admit_each(gate, &fold, "add_object", declaration, "objects", error) ||
        !admit_topology(gate, &fold, declaration, error) || !check_size(state, error))
        return NULL;
    if (json_object_size(state->members) == 0)
        return fail_null(error, APP_ERROR_INVALID, "A swarm needs at least one agent or object.");
    return g_steal_pointer(&state);
}
