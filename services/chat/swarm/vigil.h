/* vigil.h - Lets a thread sleep until there is a hint that something has happened in a swarm. */
#pragma once

#include "common/cancel.h"
#include "common/id.h"

/* Call before bus_start(), in a service that keeps vigils. */
void vigil_init(void);

typedef struct Vigil Vigil;

/* Hints count from now on, so begin before looking. cancel must outlive it. */
Vigil *vigil_begin(const Id *swarm, Cancel *cancel);

/* Returns at a hint since the last call, or at the deadline. Fails only if it is cancelled. */
bool vigil_wait(Vigil *vigil, int64_t deadline, GError **error);

void vigil_end(Vigil *vigil);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vigil, vigil_end)
