/* reading.h - The queue of documents that are yet to be read. The storage service serves it. */
#pragma once

#include "common/db/db.h"
#include "common/redis/queue.h"

extern const Queue reading_queue;

/* For rows with a document's id and owner_id, once they are committed. */
void reading_announce(const PGresult *rows);

/* Offers again those whose worker has died, and those that nobody took. */
bool reading_sweep(Db *db, GError **error);
