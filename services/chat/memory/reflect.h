/* reflect.h - One reflection: a model reads a person's new messages and latest memories, and what
 * it would change becomes proposals. */
#pragma once

#include "common/cancel.h"
#include "common/db/db.h"

/* Blocks, and notes the outcome on the person's row of reflections. With nothing new to read it
 * calls no model. cancel may be NULL. */
bool reflect(Db *db, const char *person_id, Cancel *cancel, int *n_proposed, GError **error);

/* These two are about the person of `reflections f`, and the time after `f.since`. */

/* Only what the person typed: no reply, tool result or webhook can put words in their mouth. */
#define FROM_OWN_WORDS                                                                             \
    " FROM chats c JOIN runs r ON r.chat_id = c.id"                                                \
    " JOIN messages m ON (m.chat_id, m.turn) = (c.id, r.turn)"                                     \
    " WHERE c.owner_id = f.owner_id AND NOT c.one_off AND NOT c.shared AND c.updated_at > f.since" \
    " AND NOT r.autonomous AND NOT r.compacts AND m.role = 'user' AND m.created_at > f.since"

/* True if they have written or saved anything. */
#define SQL_HAS_NEWS                                                                               \
    "(EXISTS (SELECT" FROM_OWN_WORDS ") OR EXISTS (SELECT FROM memories"                           \
    " WHERE space = f.owner_id AND updated_at > f.since AND source <> 'reflection'))"
