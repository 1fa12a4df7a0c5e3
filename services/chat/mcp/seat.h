/* seat.h - Bounds the requests that wait for MCP servers, each of which holds a request thread. */
#pragma once

#include "common/error.h"

typedef struct Seat Seat;

/* Fails at once with APP_ERROR_TOO_MANY if the person, or everyone, has too many. */
Seat *seat_take(const char *person_id, GError **error);
void seat_leave(Seat *seat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Seat, seat_leave)
