/* embedder.h - The thread that embeds passages, a batch at a time, the newest first.
 *
 * What is still to do is in the database, so any copy may do it, and a restart loses nothing.
 */
#pragma once

/* Whether a row of `passages` is yet to be embedded by `embedding_model e`. Those of chats never
 * are. */
#define SQL_LACKS_EMBEDDING                                                                        \
    "message_id IS NULL AND (SELECT model_id FROM embeddings WHERE passage_id = passages.id)"      \
    " IS DISTINCT FROM e.id"

/* Call before bus_start(). */
void embedder_start(void);
void embedder_stop(void);
