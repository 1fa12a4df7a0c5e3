/* waves.h - Carries on a mission that runs in waves. As for any mission, all follows from the rows.
 *
 * The mission is locked, and its board after it. These do nothing for a mission without waves.
 */
#pragma once

#include "common/work/graph.h"
#include "services/missions/missions/state.h"

static inline bool waves_are(const Mission *mission, const char *phase)
{
    return g_strcmp0(mission_text(mission, "phase"), phase) == 0;
}

/* For a running mission with no run open. Clears agents_turn if its agent is to do nothing now. */
bool waves_step(Mission *mission, bool *agents_turn, GError **error);

/* One of its turns has got through. */
void waves_take_turn(const Mission *mission);

/* Whether it has tasks left and no wave to send them out in. */
bool waves_are_spent(const Mission *mission);

/* For a board's face, which may not lock a mission: has any that waits for it look again. */
void waves_notice_board(const Graph *board);
