#include "common/yaml.h"
#include "tests/unit/swarm_checks.h"

enum { ROUNDS = 200, REQUESTS = 50 };

#define DESK                                                                                       \
    "{name: desk, agents: [{name: a, agent: Ann}, {name: b, agent: Bob}],"                         \
    " objects: [{name: o, command: cat}, {name: t, handler: tick}],"                               \
    " topology: [[a, b], [b, o], [b, b], [t, a]]}"

static json_t *parse(const char *yaml)
{
    g_autoptr(GError) error = NULL;
    json_t *value = yaml_parse(yaml, &error);
    g_assert_no_error(error);
    return value;
}

static json_t *desk(void)
{
    json_auto_t *declaration = parse(DESK);
    return try_seed(declaration, NULL);
}

static json_t *desk_after(const char *yaml, GError **error)
{
    json_auto_t *live = desk();
    json_auto_t *log = json_array();
    json_auto_t *ops = parse(yaml);
    return try_ops(&live, log, ops, error) ? g_steal_pointer(&live) : NULL;
}

static void expect(const char *ops, const char *key, const char *yaml)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *state = desk_after(ops, &error);
    g_assert_no_error(error);
    json_auto_t *wanted = parse(yaml);
    assert_same(json_object_get(state, key), wanted);
}

#define OP(name, payload) "{op: " #name ", payload: {" payload "}},"
#define SCALE(base, count) OP(scale_agent_group, "base_name: " #base ", target_count: " #count)

static void test_scaling(void)
{
    expect("[" SCALE(B, 2) "]", "topology",
           "[[t, a], [a, b_1], [b_1, o], [b_1, b_1], [a, b_2], [b_2, o], [b_2, b_2]]");
    expect("[" SCALE(b, 3) SCALE(b, 1) SCALE(a, 2) "]", "topology",
           "[[b_1, o], [b_1, b_1], [t, a_1], [a_1, b_1], [t, a_2], [a_2, b_1]]");
    expect("[" SCALE(b, 0) "]", "topology", "[[t, a]]");
    expect("[" SCALE(a, 0) SCALE(b, 3) OP(remove_agent, "name: b_1") SCALE(b, 2)
               OP(bump_package, "target: b, field: agent_id, from: Bob, to: Ann") "]",
           "agents",
           "[{name: b_2, config: {}, agent_id: " ANN "}, {name: b_1, config: {}, agent_id: " ANN
           "}]");
}

static void test_merging(void)
{
    expect("[" OP(set_options, "options: {width: 3, max_hops: 4}")
               OP(set_options, "options: {width: null, max_messages: 5}") "]",
           "options", "{max_hops: 4, max_messages: 5}");
    expect("[" OP(add_topology_edges, "edges: [[A, B], [O, a]]")
               OP(remove_topology_edges, "edges: [[b, B], [x, y], [a, o]]") "]",
           "topology", "[[a, b], [b, o], [t, a], [o, a]]");
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        { OP(add_object, "name: A, handler: metrics"), "ops[0]: The name A is already taken" },
        { OP(add_object, "name: All, handler: metrics"), "kept for broadcasts" },
        { OP(add_object, "name: ../x, handler: metrics"), "cannot be a name" },
        { OP(add_object, "name: x, handler: Counter"), "handler must be" },
        { OP(add_object, "name: x, handler: tick, command: cat"), "either handler or command" },
        { OP(add_object, "name: x, command: cat, backend: local"), "backend is not a field" },
        { OP(add_agent, "name: x"), "either agent or agent_id" },
        { OP(add_agent, "name: x, agent_id: " OTHERS), "no such agent" },
        { OP(add_agent, "name: x, agent: Ann, config: {extra_rw_binds: [/]}"), "extra_rw_binds" },
        { OP(update_config, "target: o, config: {volumes: [/]}"), "config of o: volumes" },
        { OP(update_config, "target: o, config: {data: [[[[[[[[1]]]]]]]]}"), "nests more than 8" },
        { OP(set_options, "options: {skills_base_dir: /}"), "options: skills_base_dir" },
        { OP(add_topology_edges, "edges: [[a, x]]"), "no member named x" },
        { OP(add_topology_edges, "edges: [[a]]"), "at least 2 items" },
        { OP(remove_agent, "name: o"), "o is not an agent" },
        { OP(remove_agent, "name: a, on_inflight: quarantine"), "on_inflight must be" },
        { OP(reboot, ""), "op must be one of" },
        { SCALE(a, 5) SCALE(b, 4), "ops[1]: That makes 9 agents, and a swarm may have at most 8" },
        { SCALE(o, 2), "o is not an agent" },
        { OP(add_agent, "name: a_7, agent: Bob") SCALE(a, 2), "both a and a_7" },
        { OP(add_object, "name: a_2, handler: tick") SCALE(a, 2), "a_2 is already taken" },
        { OP(bump_package, "target: o, field: command, from: tac, to: wc"), "which is cat" },
        { OP(bump_package, "target: a, field: command, from: cat, to: wc"), "a has no command" },
        { OP(bump_package, "target: a, field: agent_id, from: Ann, to: " OTHERS), "no such agent" },
        { OP(bump_package,
             "target: a, field: agent_id, from: Ann, to: Bob, migration: state_migrate"),
          "Only a command" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *ops = g_strconcat("[", cases[i][0], "]", NULL);
        g_assert_null(desk_after(ops, &error));
        g_assert_error(error, APP_ERROR, APP_ERROR_INVALID);
        if (!strstr(error->message, cases[i][1]))
            g_error("wanted %s in: %s", cases[i][1], error->message);
    }
}

/* In a payload, $ and a letter stands for one of these. Some of each are faulty. */
static const char *const fillers[] = {
    ['n'] = "a|a|b|b|A|c|o|t|a_1|a_2|b_1|B_3|a_1_1|a_01|all|no good",
    ['a'] = "Ann|Bob|" ANN "|" BOB "|" OTHERS,
    ['h'] = "tick|metrics|gateway|shell",
    ['x'] = "cat|wc",
    ['k'] = "0|1|2|3|4|7|9|-1",
    ['i'] = "drain|drain|kill|kill|quarantine",
    ['c'] = "{}|{}|{}|{instructions: x}|{instructions: null}|{data: [0.1, {}]}|{text: x}|{cmd: sh}",
    ['o'] = "{width: 5}|{width: null, max_hops: 2}|{width: 0}|{workspace: /}",
};

static const char *const forms[] = {
    OP(add_agent, "name: $n, agent: $a, config: $c"),
    OP(add_object, "name: $n, handler: $h, config: $c"),
    OP(add_object, "name: $n, command: $x, config: $c"),
    OP(remove_agent, "name: $n, on_inflight: $i"),
    OP(remove_object, "name: $n"),
    OP(add_topology_edges, "edges: [[$n, $n]]"),
    OP(add_topology_edges, "edges: [[$n, $n], [$n, $n]]"),
    OP(remove_topology_edges, "edges: [[$n, $n], [$n, $n]]"),
    OP(scale_agent_group, "base_name: $n, target_count: $k"),
    OP(bump_package, "target: $n, field: agent_id, from: $a, to: $a"),
    OP(bump_package, "target: $n, field: handler, from: $h, to: $h"),
    OP(bump_package, "target: $n, field: command, from: $x, to: $x, migration: state_migrate"),
    OP(update_config, "target: $n, config: $c"),
    OP(set_options, "options: $o"),
};

static int below(GRand *random, size_t bound)
{
    return g_rand_int_range(random, 0, (int)bound);
}

static void append_filled(GString *out, const char *form, GRand *random)
{
    for (const char *at = form; *at; at++) {
        if (*at != '$') {
            g_string_append_c(out, *at);
            continue;
        }
        g_auto(GStrv) choices = g_strsplit(fillers[(unsigned char)*++at], "|", -1);
        g_string_append(out, choices[below(random, g_strv_length(choices))]);
    }
}

/* Counts how often each form was accepted. */
static void play_round(GRand *random, int *accepted)
{
    json_auto_t *seed = desk();
    json_auto_t *live = json_incref(seed);
    json_auto_t *log = json_array();
    for (int request = 0; request < REQUESTS; request++) {
        int first = below(random, G_N_ELEMENTS(forms));
        g_autoptr(GString) yaml = g_string_new("[");
        append_filled(yaml, forms[first], random);
        while (below(random, 4) == 0)
            append_filled(yaml, forms[below(random, G_N_ELEMENTS(forms))], random);
        json_auto_t *ops = parse(g_string_append_c(yaml, ']')->str);
        accepted[first] += try_ops(&live, log, ops, NULL);
    }
    check_history(seed, log, (size_t)below(random, json_array_size(log) + 1), live);
}

static void test_any_sequence(void)
{
    const char *seed = g_getenv("COVEY_TEST_SEED");
    g_autoptr(GRand) random = g_rand_new_with_seed(seed ? strtoul(seed, NULL, 10) : 1);
    int accepted[G_N_ELEMENTS(forms)] = { 0 };
    for (int round = 0; round < ROUNDS; round++)
        play_round(random, accepted);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_test_message("accepted %d of %s", accepted[i], forms[i]);
        g_assert_cmpint(accepted[i], >, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/swarm/groups-inherit-edges", test_scaling);
    g_test_add_func("/swarm/changes-are-merged", test_merging);
    g_test_add_func("/swarm/refusals-name-the-cause", test_refusals);
    g_test_add_func("/swarm/accepted-operations-keep-invariants-and-replay", test_any_sequence);
    return g_test_run();
}
