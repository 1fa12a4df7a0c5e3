/* backlog.h - Reads from PostgreSQL what a listener missed. Calls block. */
#pragma once

#include "common/db/db.h"
#include "services/chat/live/cursor.h"

/* The cursor of someone who has seen all of a chat but the text being streamed. */
bool backlog_now(Db *db, const char *owner_id, const char *chat_id, Cursor *cursor, GError **error);

/* A new array of the chat's runs that have not ended, as records. */
json_t *backlog_open_runs(Db *db, const char *owner_id, const char *chat_id, GError **error);

/* A new array, in order, of the changes after one version and up to another that has committed. A
 * run that has changed again since is left for its later version. until is lowered if they are
 * large. */
json_t *backlog_changes(Db *db, const char *owner_id, const char *chat_id, int64_t after,
                        int64_t *until, GError **error);

/* Takes an object whose keys are chats' ids. Returns a new one of their versions; null if deleted.
 */
json_t *backlog_versions(Db *db, const json_t *chats, GError **error);
