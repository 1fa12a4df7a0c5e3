/* background.h - Lets the main loop use the database without waiting for it. */
#pragma once

#include "common/db/db.h"

/* Calls work on another thread, and then done on the main loop. */
void background_run(void (*work)(Db *db, void *data), void (*done)(void *data), void *data);

/* Calls done on the main loop, from any thread. */
void background_return(void (*done)(void *data), void *data);
