/* members.h - What running a swarm needs to hear of changes to it. Each needs the locked graph. */
#pragma once

#include "common/swarm/member.h"
#include "services/missions/graph/node.h"
#include "services/missions/swarms/config.h"

/* Once the rows and edges of the members with these names are written. Agents cost nothing. */
bool members_start(const Graph *graph, const Origin *origin, const json_t *names, GError **error);

/* After its row has changed. Its waiting messages stay. kill stops what it is doing, and restart
 * has it begin with no state, or in a new chat. */
bool member_change(const Graph *graph, const Origin *origin, const char *name, bool kill,
                   bool restart, GError **error);

/* Has a message that is waiting be handled by this member, as it now is. */
bool member_take(const Graph *graph, Member *member, const char *id, GError **error);

/* Before its row is deleted. Its waiting messages are dropped, and with kill so is the one that it
 * is handling. */
bool member_remove(const Graph *graph, const char *name, bool kill, GError **error);
