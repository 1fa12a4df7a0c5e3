/* relay.h - Serves the model calls of a program in the sandbox, for as long as a run follows it.
 *
 * It works on threads of its own. One thread starts it, asks it and stops it.
 */
#pragma once

#include "services/chat/turn/lineup.h"

typedef struct {
    Folder folder;
    Id relay;    /* the process's SandboxCommand.model_relay */
    Meter meter; /* each call gets a copy; its charge must name a run and a lease */
    const Candidate *candidate;
    Cancel *cancel; /* the run's */
    int64_t max_ms; /* after which every call is cut off */
} ModelRelayCall;

typedef struct ModelRelay ModelRelay;

/* Returns at once. The process need not exist yet. What call points to must last until the stop. */
ModelRelay *model_relay_start(const ModelRelayCall *call);

/* What has been settled since this was last asked. */
Spend model_relay_take_spend(ModelRelay *relay);

/* Why a cap first refused a call, or NULL. Borrowed until the stop. */
const GError *model_relay_refusal(ModelRelay *relay);

/* Frees the relay once its calls are settled, and returns the rest of the spend. For a run that is
 * being parked, calls in flight go on to their ends, and later ones wait for the run to resume.
 * Otherwise the first are cut off and the second refused. */
Spend model_relay_stop(ModelRelay *relay, bool is_parking);
