/* gate.h - The one check on everything that enters a swarm's state.
 *
 * It lets through only what a shape lists. A seed has no rules of its own: it is taken as the
 * operations that would build it. A refusal is APP_ERROR_INVALID, and says where the fault is.
 */
#pragma once

#include "common/id.h"
#include "services/missions/swarms/fold.h"

enum { MAX_CONFIG_KIB = 16, MAX_CONFIG_DEPTH = 8, MAX_STATE_KIB = 2048 };

typedef struct {
    size_t max_agents;
    /* Finds, by its id or name, an agent that the caller may use. */
    bool (*find_agent)(void *data, const char *reference, Id *id, GError **error);
    void *data;
} Gate;

/* Folds a list of {op, payload} into state, and adds to effects, which must be empty. Returns the
 * list as the log is to keep it, with defaults filled in and agents given by id. After a refusal,
 * state is of no more use. */
json_t *gate_admit(const Gate *gate, SwarmState *state, const json_t *ops, GArray *effects,
                   GError **error);

/* The same for a declaration, which gets its defaults. Returns the state that it declares. */
SwarmState *gate_admit_seed(const Gate *gate, json_t *declaration, GArray *effects, GError **error);

/* New copies of what has been admitted, with the defaults filled in. */
json_t *gate_full_config(const json_t *member);
json_t *gate_full_options(const SwarmState *state);
