/* operations.h - The operations on a swarm's state. */
#pragma once

#include "common/api/operation.h"

extern const Operation swarm_operations[];
extern const Operation overlay_operations[];

extern const Shape swarm_shape;

/* The record of one of the caller's swarms. */
json_t *swarm_fetch(Request *request, const char *id, GError **error);
