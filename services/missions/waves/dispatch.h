/* dispatch.h - Puts a mission's next wave on its board. */
#pragma once

#include "services/missions/missions/state.h"

/* For one with tasks left, none of them stuck. If any has earned a recovery, no other goes out. */
bool dispatch_wave(const Mission *mission, GError **error);
