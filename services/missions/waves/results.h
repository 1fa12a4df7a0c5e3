/* results.h - Takes in what has become of a wave's tasks. */
#pragma once

#include "services/missions/missions/state.h"

/* Records each that has ended. One that the mission's own cap cut short is not to blame, and is
 * left for results_resume(); refusal, unless it is NULL, is then set to a copy of the error. */
bool results_take(const Mission *mission, char **refusal, GError **error);

/* For a mission that is leaving its cap behind: what that cut short starts again. */
bool results_resume(const Mission *mission, GError **error);
