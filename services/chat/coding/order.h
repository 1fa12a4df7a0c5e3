/* order.h - What the sandbox is told as a coding agent's turn begins: how to start the program, and
 * what to say to it. services/sandbox/coding/operations.c has the form. */
#pragma once

#include "services/chat/coding/seat.h"

/* Lacks only the run, its time and the number of its first record. */
json_t *order_make(const Turn *turn, const Seat *seat, GError **error);

/* A reply that is stored under this key has {session} as its replay: the session that has heard
 * the chat up to there. Caller frees. */
char *order_session_key(const Turn *turn, const Seat *seat);
