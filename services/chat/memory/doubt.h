/* doubt.h - Whether words other than its person's may be steering a run.
 *
 * What is recalled outlives the chat that wrote it, so whoever could plant it would steer every
 * later chat. A run in doubt writes nothing of that kind without its person's word.
 */
#pragma once

#include "common/chat/run_work.h"

/* Sets *why to a new sentence for the person, or to NULL if there is no known reason. */
bool doubt_find(Db *db, const Run *run, char **why, GError **error);
