/* state.h - Who is in a swarm and how they are joined, as a value in memory.
 *
 * As JSON, a state is {agents, objects, topology, options}. An agent is {name, agent_id, config},
 * and an object {name, handler, config} or {name, command, config}. Names are found in any letter
 * case, and everything keeps the order in which it was added.
 */
#pragma once

#include "common/json.h"

enum { MAX_MEMBER_NAME = 64 };

typedef struct {
    json_t *members; /* by name in lower case */
    json_t *edges;   /* each [from, to], by "from to" */
    json_t *options;
    size_t n_agents;
} SwarmState;

/* json must have come from state_json(); NULL gives an empty state. */
SwarmState *state_new(const json_t *json);
void state_free(SwarmState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SwarmState, state_free)

/* A new reference, which shares its parts with the state. */
json_t *state_json(const SwarmState *state);

static inline const char *member_name(const json_t *member)
{
    return json_get_text(member, "name");
}

static inline bool member_is_agent(const json_t *member)
{
    return json_object_get(member, "agent_id") != NULL;
}

/* Borrowed; NULL if there is none. A member is never changed in place: put a new one. */
json_t *state_member(const SwarmState *state, const char *name);

/* Adds a member, or replaces the one of its name and kind. */
void state_put(SwarmState *state, json_t *member);

/* Removes a list of members, with their edges. */
void state_drop(SwarmState *state, const json_t *members);

/* These take members' names as they spell them. */
void state_join(SwarmState *state, const char *from, const char *to);
void state_part(SwarmState *state, const char *from, const char *to);

static inline const char *edge_from(const json_t *edge)
{
    return json_string_value(json_array_get(edge, 0));
}

static inline const char *edge_to(const json_t *edge)
{
    return json_string_value(json_array_get(edge, 1));
}
