/* pulls.h - The queue of models that Ollama servers are to download. The storage service serves it.
 */
#pragma once

#include "common/db/db.h"
#include "common/redis/queue.h"

extern const Queue pull_queue;

/* For rows with a pull's id and provider_id, once they are committed. */
void pulls_announce(const PGresult *rows);

/* Offers again those whose worker has died, and those that nobody took. */
bool pulls_sweep(Db *db, GError **error);
