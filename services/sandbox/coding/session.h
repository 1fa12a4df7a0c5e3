/* session.h - The requests that a client makes of a coding agent, in version 1 of the Agent Client
 * Protocol. An order is as operations.c has it. One thread at a time may use a peer for these.
 */
#pragma once

#include "services/sandbox/servers/peer.h"

/* Greets the process, unless that has been done. */
bool session_greet(Peer *peer, const json_t *order, GError **error);

/* Goes on with the order's session, if the agent has it or can load it, and otherwise makes one.
 * Returns its id; caller frees. */
char *session_open(Peer *peer, const json_t *order, GError **error);

/* Returns when the turn has ended, with the agent's stop reason; caller frees. */
char *session_prompt(Peer *peer, const char *id, const json_t *order, GError **error);

/* Any thread may call this one. */
void session_cancel(Peer *peer, const char *id);
