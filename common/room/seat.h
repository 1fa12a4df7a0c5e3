/* seat.h - The chats in which a room's agents answer. They belong to its owner. */
#pragma once

#include "common/work/graph.h"

/* What an agent says in order to say nothing. */
#define ROOM_PASS "PASS"

/* Makes the agent's chat for a conversation on a platform or, if that is NULL, for the room itself.
 */
bool seat_add(const Graph *room, const char *agent_id, const char *conversation_id, Id *chat_id,
              GError **error);

/* After a change of members: people get or lose their shares, and a former agent's chats go. */
void seats_follow_members(const Graph *room);
