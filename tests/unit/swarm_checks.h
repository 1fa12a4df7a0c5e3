/* swarm_checks.h - Drives the gate as the service does, and checks what must hold after anything
 * that it accepts. The rules are stated afresh here, on the JSON alone. */
#pragma once

#include "services/missions/swarms/declaration.h"
#include "services/missions/swarms/gate.h"

#define ANN "00000000-0000-4000-8000-00000000000a"
#define BOB "00000000-0000-4000-8000-00000000000b"
#define OTHERS "00000000-0000-4000-8000-00000000000c" /* an agent that may not be used */

enum { MOST_AGENTS = 8 };

static inline bool find_agent(void *data G_GNUC_UNUSED, const char *reference, Id *id,
                              GError **error)
{
    bool is_ann = g_str_equal(reference, "Ann") || g_str_equal(reference, ANN);
    if (!is_ann && !g_str_equal(reference, "Bob") && !g_str_equal(reference, BOB))
        return fail(error, APP_ERROR_INVALID, "There is no such agent.");
    *id = id_from(is_ann ? ANN : BOB);
    return true;
}

static const Gate gate = { MOST_AGENTS, find_agent, NULL };

/* As it comes back from the database. */
static inline json_t *stored(const json_t *value)
{
    g_autofree char *text = json_format(value);
    json_t *copy = json_loads(text, 0, NULL);
    g_assert_nonnull(copy);
    return copy;
}

static inline json_t *stored_state(const SwarmState *state)
{
    json_auto_t *json = state_json(state);
    return stored(json);
}

static inline void assert_same(const json_t *one, const json_t *other)
{
    g_autofree char *one_text = json_format(one);
    g_autofree char *other_text = json_format(other);
    g_assert_cmpstr(one_text, ==, other_text);
}

static inline void assert_keys_among(json_t *object, const char *allowed)
{
    g_auto(GStrv) keys = g_strsplit(allowed, " ", -1);
    g_assert_true(json_is_object(object));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        g_assert_true(g_strv_contains((const char **)keys, json_object_iter_key(at)));
}

static inline void check_agent(json_t *agent)
{
    assert_keys_among(agent, "name agent_id config");
    assert_keys_among(json_object_get(agent, "config"), "instructions reply_to");
    g_assert_true(json_has_text(agent, "agent_id", ANN) || json_has_text(agent, "agent_id", BOB));
}

static inline void check_object(json_t *object)
{
    json_t *config = json_object_get(object, "config");
    bool is_command = json_get_text(object, "command") != NULL;
    assert_keys_among(object, is_command ? "name command config" : "name handler config");
    if (is_command) {
        assert_keys_among(config, "data");
    } else if (json_has_text(object, "handler", "tick")) {
        assert_keys_among(config, "every_seconds text");
    } else {
        g_assert_true(json_has_text(object, "handler", "metrics") ||
                      json_has_text(object, "handler", "gateway"));
        assert_keys_among(config, "");
    }
}

/* Adds each to names, which maps a name in lower case to its member. */
static inline void check_members(const json_t *members, void (*check)(json_t *), json_t *names)
{
    static GRegex *pattern;
    pattern = pattern ?: g_regex_new("\\A(?!all\\z)[a-z_][a-z0-9_-]{0,63}\\z", 0, 0, NULL);
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_t *member = json_array_get(members, i);
        g_autofree char *key = g_ascii_strdown(member_name(member), -1);
        g_assert_true(g_regex_match(pattern, key, 0, NULL));
        g_assert_null(json_object_get(names, key));
        json_object_set(names, key, member);
        check(member);
    }
}

static inline void assert_exists(const json_t *names, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    g_assert_cmpstr(member_name(json_object_get(names, key)), ==, name);
}

/* Returns a new object of its members, by name in lower case. */
static inline json_t *check_invariants(const json_t *state)
{
    json_t *names = json_object();
    check_members(json_object_get(state, "agents"), check_agent, names);
    g_assert_cmpuint(json_object_size(names), <=, MOST_AGENTS);
    check_members(json_object_get(state, "objects"), check_object, names);

    const json_t *edges = json_object_get(state, "topology");
    for (size_t i = 0; i < json_array_size(edges); i++) {
        json_t *edge = json_array_get(edges, i);
        assert_exists(names, edge_from(edge));
        assert_exists(names, edge_to(edge));
        for (size_t earlier = 0; earlier < i; earlier++)
            g_assert_false(json_equal(edge, json_array_get(edges, earlier)));
    }
    return names;
}

/* The running swarm hears only the effects, so they must tell the whole story. */
static inline void check_effects(const json_t *before, const GArray *effects, const json_t *after)
{
    json_auto_t *members = check_invariants(before);
    for (guint i = 0; i < effects->len; i++) {
        const Effect *effect = &g_array_index(effects, Effect, i);
        g_autofree char *key = g_ascii_strdown(member_name(effect->member), -1);
        g_assert_true(!json_object_get(members, key) == (effect->what == MEMBER_ADDED));
        if (effect->what == MEMBER_REMOVED)
            json_object_del(members, key);
        else
            json_object_set_new(members, key, stored(effect->member));
    }
    json_auto_t *expected = check_invariants(after);
    g_assert_true(json_equal(members, expected));
}

/* Returns the state to store, or NULL if it is refused. */
static inline json_t *try_seed(json_t *declaration, GError **error)
{
    g_autoptr(GArray) effects = effects_new();
    g_autoptr(SwarmState) state = gate_admit_seed(&gate, declaration, effects, error);
    if (!state)
        return NULL;
    json_t *seed = stored_state(state);
    check_effects(NULL, effects, seed);
    return seed;
}

/* If the operations are accepted, replaces *live and adds them to the log. */
static inline bool try_ops(json_t **live, json_t *log, const json_t *ops, GError **error)
{
    json_auto_t *before = json_deep_copy(*live);
    g_autoptr(SwarmState) state = state_new(*live);
    g_autoptr(GArray) effects = effects_new();
    json_auto_t *admitted = gate_admit(&gate, state, ops, effects, error);
    assert_same(before, *live);
    if (!admitted)
        return false;

    json_decref(*live);
    *live = stored_state(state);
    check_effects(before, effects, *live);
    json_auto_t *entries = stored(admitted);
    return json_array_extend(log, entries) == 0;
}

static inline json_t *replay(const json_t *seed, const json_t *log, size_t start, size_t end)
{
    g_autoptr(SwarmState) state = state_new(seed);
    Fold fold = { state, .max_agents = SIZE_MAX };
    for (size_t i = start; i < end; i++) {
        const json_t *op = json_array_get(log, i);
        g_assert_true(
            fold_apply(&fold, json_get_text(op, "op"), json_object_get(op, "payload"), NULL));
    }
    return stored_state(state);
}

/* The log gives the live state, also from a checkpoint, and so does declaring that state again. */
static inline void check_history(const json_t *seed, const json_t *log, size_t cut,
                                 const json_t *live)
{
    json_auto_t *whole = replay(seed, log, 0, json_array_size(log));
    assert_same(whole, live);
    json_auto_t *checkpoint = replay(seed, log, 0, cut);
    json_decref(check_invariants(checkpoint));
    json_auto_t *resumed = replay(checkpoint, log, cut, json_array_size(log));
    assert_same(resumed, live);

    json_auto_t *snapshot = json_deep_copy(live);
    json_object_set_new(snapshot, "name", json_string("again"));
    g_autofree char *file = json_format(snapshot);
    json_auto_t *declaration = declaration_read(file, strlen(file), NULL);
    g_assert_nonnull(declaration);
    json_auto_t *again = try_seed(declaration, NULL);
    json_auto_t *members = check_invariants(live);
    g_assert_true(json_object_size(members) == 0 || json_equal(again, live));
}
