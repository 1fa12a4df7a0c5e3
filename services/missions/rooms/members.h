/* members.h - Who is in a locked room. */
#pragma once

#include "common/work/graph.h"

/* Replaces its agents and its people besides the owner. A list that is NULL stays as it is. */
bool room_set_members(const Graph *room, const json_t *agent_ids, const json_t *user_ids,
                      GError **error);

/* Stops the answers by or for those who have left, and takes the agents' chats from them. */
bool room_follow_members(const Graph *room, GError **error);
