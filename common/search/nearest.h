/* nearest.h - Finds the passages whose embeddings are likely nearest to a question's.
 *
 * Each process keeps the signatures of the shelves that it last searched, up to a fixed size, and
 * reads only what has been added since. Any thread may call.
 */
#pragma once

#include "common/db/db.h"
#include "common/search/vector.h"

/* shelves are rows with `shelf`, `n_passages` and `last_embedded`, its latest embedding's number.
 * Returns an array's literal of at most limit ids, of which a few may be gone; or NULL with error
 * set. Caller frees. */
char *nearest_find(Db *db, const PGresult *shelves, const char *model_id, const Vector *question,
                   guint limit, GError **error);
