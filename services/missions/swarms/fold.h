/* fold.h - Applies an operation to a state. It reads and changes nothing else, so the same seed and
 * operations always give the same state. */
#pragma once

#include "common/error.h"
#include "services/missions/swarms/state.h"

enum { MAX_SWARM_OBJECTS = 100, MAX_SWARM_EDGES = 20000 };

typedef enum { MEMBER_ADDED, MEMBER_CHANGED, MEMBER_REMOVED } Happening;

/* What an operation did to a member, for whoever keeps the running swarm in step. */
typedef struct {
    Happening what;
    json_t *member; /* as it then was */
    json_t *heir;   /* of one that is scaled away: the name of who gets its messages, or NULL */
    bool kills;     /* its work under way is to be stopped */
    bool restarts;  /* what it has kept is to be dropped */
} Effect;

/* An empty array of Effect. */
GArray *effects_new(void);

typedef struct {
    SwarmState *state;
    size_t max_agents; /* SIZE_MAX in a replay, since the setting may have been lowered */
    GArray *effects;   /* added to, in order; may be NULL */
} Fold;

/* The payload must be one that the gate has given its shape. Fails with APP_ERROR_INVALID, and then
 * the state is of no more use. */
bool fold_apply(Fold *fold, const char *op, json_t *payload, GError **error);
