#include "services/missions/swarms/state.h"

#include <string.h>

typedef struct {
    char text[2 * (MAX_MEMBER_NAME + 1)];
} Key;

/* A name that is cut short here is still too long to be any member's. */
static Key member_key(const char *name)
{
    Key key = { 0 };
    for (size_t i = 0; name[i] && i <= MAX_MEMBER_NAME; i++)
        key.text[i] = g_ascii_tolower(name[i]);
    return key;
}

static Key edge_key(const char *from, const char *to)
{
    Key key;
    g_snprintf(key.text, sizeof key.text, "%s %s", from, to);
    return key;
}

json_t *state_member(const SwarmState *state, const char *name)
{
    return json_object_get(state->members, member_key(name).text);
}

void state_put(SwarmState *state, json_t *member)
{
    if (member_is_agent(member) && !state_member(state, member_name(member)))
        state->n_agents++;
    json_object_set(state->members, member_key(member_name(member)).text, member);
}

void state_drop(SwarmState *state, const json_t *members)
{
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        state->n_agents -= member_is_agent(member);
        json_object_del(state->members, member_key(member_name(member)).text);
    }

    const char *key = NULL;
    json_t *edge = NULL;
    void *next = NULL;
    json_object_foreach_safe (state->edges, next, key, edge) {
        if (!state_member(state, edge_from(edge)) || !state_member(state, edge_to(edge)))
            json_object_del(state->edges, key);
    }
}

void state_join(SwarmState *state, const char *from, const char *to)
{
    json_object_set_new(state->edges, edge_key(from, to).text, json_pack("[ss]", from, to));
}

void state_part(SwarmState *state, const char *from, const char *to)
{
    json_object_del(state->edges, edge_key(from, to).text);
}

static void put_all(SwarmState *state, const json_t *members)
{
    for (size_t i = 0; i < json_array_size(members); i++)
        state_put(state, json_array_get(members, i));
}

SwarmState *state_new(const json_t *json)
{
    SwarmState *state = g_new(SwarmState, 1);
    *state = (SwarmState){
        .members = json_object(),
        .edges = json_object(),
        .options = json_incref(json_object_get(json, "options")) ?: json_object(),
    };
    put_all(state, json_object_get(json, "agents"));
    put_all(state, json_object_get(json, "objects"));

    const json_t *topology = json_object_get(json, "topology");
    for (size_t i = 0; i < json_array_size(topology); i++) {
        json_t *edge = json_array_get(topology, i);
        json_object_set(state->edges, edge_key(edge_from(edge), edge_to(edge)).text, edge);
    }
    return state;
}

void state_free(SwarmState *state)
{
    json_decref(state->members);
    json_decref(state->edges);
    json_decref(state->options);
    g_free(state);
}

json_t *state_json(const SwarmState *state)
{
    json_t *agents = json_array();
    json_t *objects = json_array();
    json_t *topology = json_array();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (state->members, key, value)
        json_array_append(member_is_agent(value) ? agents : objects, value);
    json_object_foreach (state->edges, key, value)
        json_array_append(topology, value);
    return json_pack("{so so so sO}", "agents", agents, "objects", objects, "topology", topology,
                     "options", state->options);
}
