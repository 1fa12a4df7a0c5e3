/* rehearsal.h - What the scripted provider says for the agents of a swarm that is rehearsing. */
#pragma once

#include "services/chat/model/model.h"

#define REHEARSAL_MODEL "rehearsal"

/* Passes a message on to every neighbour, unless this agent has done so before. So a message
 * crosses each edge that it can reach once, and then the swarm is quiet. */
void rehearsal_reply(const Prompt *prompt, GString *out);
