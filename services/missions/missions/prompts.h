/* prompts.h - What a mission says to its agent, and how it reads a verdict. */
#pragma once

#include "services/missions/missions/state.h"

/* The caller frees these two. Only a turn of a mission in waves reads the database. */
char *prompt_for_turn(const Mission *mission, GError **error);
char *prompt_for_evaluation(const Mission *mission);

/* True only if the reply's last verdict is clearly that the criteria are met. */
bool verdict_is_met(const char *reply);
