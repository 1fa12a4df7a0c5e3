/* turn.h - Answers one run: calls its agent's models until one gives a whole reply. */
#pragma once

#include "common/chat/run_work.h"

/* Blocks until the run has ended, or is no longer this worker's. */
void turn_run(Db *db, Run *run, Cancel *cancel);
