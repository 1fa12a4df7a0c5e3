#include "services/missions/swarms/fold.h"

#include "common/text.h"

static void effect_clear(void *effect)
{
    json_decref(((Effect *)effect)->member);
    json_decref(((Effect *)effect)->heir);
}

GArray *effects_new(void)
{
    GArray *effects = g_array_new(false, false, sizeof(Effect));
    g_array_set_clear_func(effects, effect_clear);
    return effects;
}

static void note(Fold *fold, Happening what, json_t *member, const json_t *payload, json_t *heir)
{
    if (!fold->effects)
        return;
    const Effect effect = {
        .what = what,
        .member = json_incref(member),
        .heir = json_incref(heir),
        .kills = json_has_text(payload, "on_inflight", "kill"),
        .restarts = json_has_text(payload, "migration", "restart"),
    };
    g_array_append_val(fold->effects, effect);
}

static json_t *find(const Fold *fold, const char *name, GError **error)
{
    return state_member(fold->state, name)
               ?: fail_null(error, APP_ERROR_INVALID, "There is no member named %s.", name);
}

/* Members */

static bool check_name(const Fold *fold, const char *name, GError **error)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    if (name[length] || length > MAX_MEMBER_NAME || !(g_ascii_isalpha(*name) || *name == '_'))
        return fail(error, APP_ERROR_INVALID,
                    "%s cannot be a name. Use at most %d ASCII letters, digits, _ and -, and begin "
                    "with a letter or _.",
                    name, MAX_MEMBER_NAME);
    if (g_ascii_strcasecmp(name, "all") == 0)
        return fail(error, APP_ERROR_INVALID, "The name all is kept for broadcasts.");
    return !state_member(fold->state, name) ||
           fail(error, APP_ERROR_INVALID, "The name %s is already taken.", name);
}

static bool check_count(size_t count, size_t most, const char *what, GError **error)
{
    return count <= most ||
           fail(error, APP_ERROR_INVALID, "That makes %zu %s, and a swarm may have at most %zu.",
                count, what, most);
}

static bool add(Fold *fold, json_t *member, GError **error)
{
    if (!check_name(fold, member_name(member), error))
        return false;
    state_put(fold->state, member);
    note(fold, MEMBER_ADDED, member, NULL, NULL);
    return true;
}

static bool add_agent(Fold *fold, json_t *payload, GError **error)
{
    return add(fold, payload, error) &&
           check_count(fold->state->n_agents, fold->max_agents, "agents", error);
}

static bool add_object(Fold *fold, json_t *payload, GError **error)
{
    return add(fold, payload, error) &&
           check_count(json_object_size(fold->state->members) - fold->state->n_agents,
                       MAX_SWARM_OBJECTS, "objects", error);
}

static bool remove_member(Fold *fold, const json_t *payload, bool is_agent, GError **error)
{
    json_t *member = find(fold, member_name(payload), error);
    if (!member)
        return false;
    if (member_is_agent(member) != is_agent)
        return fail(error, APP_ERROR_INVALID, "%s is not an %s.", member_name(member),
                    is_agent ? "agent" : "object");
    json_auto_t *members = json_pack("[O]", member);
    note(fold, MEMBER_REMOVED, member, payload, NULL);
    state_drop(fold->state, members);
    return true;
}

static bool remove_agent(Fold *fold, json_t *payload, GError **error)
{
    return remove_member(fold, payload, true, error);
}

static bool remove_object(Fold *fold, json_t *payload, GError **error)
{
    return remove_member(fold, payload, false, error);
}

/* Edges */

static bool join(Fold *fold, const char *from, const char *to, GError **error)
{
    state_join(fold->state, from, to);
    return check_count(json_object_size(fold->state->edges), MAX_SWARM_EDGES, "edges", error);
}

static bool add_edges(Fold *fold, json_t *payload, GError **error)
{
    const json_t *edges = json_object_get(payload, "edges");
    for (size_t i = 0; i < json_array_size(edges); i++) {
        const json_t *from = find(fold, edge_from(json_array_get(edges, i)), error);
        const json_t *to = from ? find(fold, edge_to(json_array_get(edges, i)), error) : NULL;
        if (!to || !join(fold, member_name(from), member_name(to), error))
            return false;
    }
    return true;
}

static bool remove_edges(Fold *fold, json_t *payload, GError **error G_GNUC_UNUSED)
{
    const json_t *edges = json_object_get(payload, "edges");
    for (size_t i = 0; i < json_array_size(edges); i++) {
        const json_t *from = state_member(fold->state, edge_from(json_array_get(edges, i)));
        const json_t *to = state_member(fold->state, edge_to(json_array_get(edges, i)));
        if (from && to)
            state_part(fold->state, member_name(from), member_name(to));
    }
    return true;
}

/* Groups */

/* N if the member is an agent named base_N, and otherwise 0. */
static size_t number_in(const char *base, const json_t *member)
{
    const char *name = member_name(member);
    size_t length = strlen(base);
    guint64 number = 0;
    if (member_is_agent(member) && g_ascii_strncasecmp(name, base, length) == 0 &&
        name[length] == '_' && name[length + 1] != '0')
        g_ascii_string_to_unsigned(name + length + 1, 10, 1, G_MAXINT, &number, NULL);
    return number;
}

/* A new list of the agents named base_N, with the lowest number first. */
static json_t *numbered(const Fold *fold, const char *base)
{
    json_t *group = json_array();
    size_t lowest = SIZE_MAX;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (fold->state->members, key, member) {
        size_t number = number_in(base, member);
        if (number == 0)
            continue;
        json_array_insert(group, number < lowest ? 0 : json_array_size(group), member);
        lowest = MIN(lowest, number);
    }
    return group;
}

/* A new list of the member of this name or, if there is none, of its group. */
static json_t *find_all(const Fold *fold, const char *name, GError **error)
{
    json_t *member = state_member(fold->state, name);
    json_auto_t *members = member ? json_pack("[O]", member) : numbered(fold, name);
    if (json_array_size(members) == 0)
        return fail_null(error, APP_ERROR_INVALID, "There is no member or group named %s.", name);
    return g_steal_pointer(&members);
}

static json_t *find_group(const Fold *fold, const char *base, GError **error)
{
    const json_t *template = state_member(fold->state, base);
    if (template && !member_is_agent(template))
        return fail_null(error, APP_ERROR_INVALID, "%s is not an agent.", base);
    json_auto_t *rivals = template ? numbered(fold, base) : NULL;
    if (json_array_size(rivals) > 0)
        return fail_null(error, APP_ERROR_INVALID,
                         "There is both %s and %s, so it is not clear which to copy.", base,
                         member_name(json_array_get(rivals, 0)));
    return find_all(fold, base, error);
}

static json_t *edges_at(const Fold *fold, const char *name)
{
    json_t *edges = json_array();
    const char *key = NULL;
    json_t *edge = NULL;
    json_object_foreach (fold->state->edges, key, edge)
        if (g_str_equal(edge_from(edge), name) || g_str_equal(edge_to(edge), name))
            json_array_append(edges, edge);
    return edges;
}

static bool add_copy(Fold *fold, json_t *model, const json_t *edges, const char *name,
                     GError **error)
{
    json_auto_t *copy = json_copy(model);
    json_object_set_new(copy, "name", json_string(name));
    if (!add(fold, copy, error))
        return false;

    for (size_t i = 0; i < json_array_size(edges); i++) {
        const char *from = edge_from(json_array_get(edges, i));
        const char *to = edge_to(json_array_get(edges, i));
        from = g_str_equal(from, member_name(model)) ? name : from;
        to = g_str_equal(to, member_name(model)) ? name : to;
        if (state_member(fold->state, from) && state_member(fold->state, to) &&
            !join(fold, from, to, error))
            return false;
    }
    return true;
}

/* The new name of a group's member, spelt as the model is. */
static json_t *name_in_group(const json_t *model, const char *base, size_t number)
{
    return json_sprintf("%.*s_%zu", (int)strlen(base), member_name(model), number);
}

/* Those that stay take turns to be the heirs. */
static void drop_surplus(Fold *fold, const json_t *group, const json_t *payload)
{
    const char *base = json_get_text(payload, "base_name");
    size_t count = (size_t)json_get_int(payload, "target_count");
    json_auto_t *surplus = json_array();
    for (size_t i = 0; i < json_array_size(group); i++) {
        json_t *member = json_array_get(group, i);
        size_t number = number_in(base, member);
        if (number > 0 && number <= count)
            continue;
        json_auto_t *heir =
            count > 0 ? name_in_group(member, base, json_array_size(surplus) % count + 1) : NULL;
        note(fold, MEMBER_REMOVED, member, payload, heir);
        json_array_append(surplus, member);
    }
    state_drop(fold->state, surplus);
}

static bool scale_group(Fold *fold, json_t *payload, GError **error)
{
    const char *base = json_get_text(payload, "base_name");
    size_t count = (size_t)json_get_int(payload, "target_count");
    json_auto_t *group = find_group(fold, base, error);
    size_t size = json_array_size(group);
    if (!group || (count > size && !check_count(fold->state->n_agents - size + count,
                                                fold->max_agents, "agents", error)))
        return false;

    json_t *model = json_array_get(group, 0);
    json_auto_t *edges = edges_at(fold, member_name(model));
    drop_surplus(fold, group, payload);

    for (size_t number = 1; number <= count; number++) {
        json_auto_t *name = name_in_group(model, base, number);
        if (!member_is_agent(state_member(fold->state, json_string_value(name))) &&
            !add_copy(fold, model, edges, json_string_value(name), error))
            return false;
    }
    return true;
}

/* Settings */

/* A new object; null removes a key. */
static json_t *merged(json_t *object, json_t *changes)
{
    json_t *result = json_copy(object);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (changes, key, value) {
        if (json_is_null(value))
            json_object_del(result, key);
        else
            json_object_set(result, key, value);
    }
    return result;
}

/* Takes the reference to value. */
static void change(Fold *fold, json_t *member, const char *field, json_t *value,
                   const json_t *payload)
{
    json_auto_t *changed = json_copy(member);
    json_object_set_new(changed, field, value);
    state_put(fold->state, changed);
    note(fold, MEMBER_CHANGED, changed, payload, NULL);
}

static bool check_bump(const json_t *member, const json_t *payload, GError **error)
{
    const char *field = json_get_text(payload, "field");
    const char *present = json_get_text(member, field);
    if (!present)
        return fail(error, APP_ERROR_INVALID, "%s has no %s.", member_name(member), field);
    if (json_has_text(payload, "from", present))
        return true;
    g_autofree char *shown = text_summary(present, 80);
    return fail(error, APP_ERROR_INVALID, "from is not the present %s of %s, which is %s.", field,
                member_name(member), shown);
}

static bool bump_package(Fold *fold, json_t *payload, GError **error)
{
    json_auto_t *members = find_all(fold, json_get_text(payload, "target"), error);
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_t *member = json_array_get(members, i);
        if (!check_bump(member, payload, error))
            return false;
        change(fold, member, json_get_text(payload, "field"),
               json_incref(json_object_get(payload, "to")), payload);
    }
    return members != NULL;
}

static bool update_config(Fold *fold, json_t *payload, GError **error)
{
    json_auto_t *members = find_all(fold, json_get_text(payload, "target"), error);
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_t *member = json_array_get(members, i);
        change(fold, member, "config",
               merged(json_object_get(member, "config"), json_object_get(payload, "config")),
               payload);
    }
    return members != NULL;
}

static bool set_options(Fold *fold, json_t *payload, GError **error G_GNUC_UNUSED)
{
    json_auto_t *before = fold->state->options;
    fold->state->options = merged(before, json_object_get(payload, "options"));
    return true;
}

bool fold_apply(Fold *fold, const char *op, json_t *payload, GError **error)
{
    static const struct {
        const char *op;
        bool (*apply)(Fold *fold, json_t *payload, GError **error);
    } rules[] = {
        { "add_agent", add_agent },           { "add_object", add_object },
        { "remove_agent", remove_agent },     { "remove_object", remove_object },
        { "add_topology_edges", add_edges },  { "remove_topology_edges", remove_edges },
        { "scale_agent_group", scale_group }, { "bump_package", bump_package },
        { "update_config", update_config },   { "set_options", set_options },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(op, rules[i].op))
            return rules[i].apply(fold, payload, error);
    return fail(error, APP_ERROR_INVALID, "There is no operation %s.", op);
}
