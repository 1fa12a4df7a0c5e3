/* prompts.h - What a mission in waves asks of its agent. */
#pragma once

#include "services/missions/missions/state.h"

/* Appends what this turn is for, with the tasks and results that it needs. */
bool waves_append_prompt(const Mission *mission, GString *text, GError **error);
