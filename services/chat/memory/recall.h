/* recall.h - Finds what bears on a turn, and notes it in the recalls table.
 *
 * What is found is never written into a message: recalled.h brings it into each prompt for as long
 * as it may be there. Calls block; make them outside a transaction.
 */
#pragma once

#include "common/cancel.h"
#include "common/chat/run_work.h"
#include "common/search/index.h"

/* SQL that is true if anything could be recalled for `runs r` in `chats c`. For an EXISTS, the
 * planner would expect an early match, and read the whole table for someone who has nothing. */
#define SQL_CAN_RECALL                                                                             \
    "(SELECT shelf FROM vocabulary WHERE shelf = ANY (shelves_for(r.owner_id, c.project_id))"      \
    " ORDER BY shelf LIMIT 1) IS NOT NULL"

typedef struct {
    Db *db;
    const Run *run;
    Cancel *cancel;
    const char *project_id; /* the chat's, or NULL */
    bool without_private;
    size_t max_bytes; /* of what the words find, and again of what is pinned */
} Recall;

/* The turn's one automatic recall, of pinned memories and of what its message finds among memories,
 * documents and pages. Leaves out what the turns from since_turn on have been shown. Does nothing
 * if it has been done. */
bool recall_for_turn(const Recall *recall, int64_t since_turn, GError **error);

/* What a tool's call finds of those kinds. Replaces what an earlier try of that call found. */
bool recall_for_call(const Recall *recall, const char *call_id, unsigned kinds, const char *words,
                     int *n_found, GError **error);

/* The same for given hits, as citation_describe() makes them: as many as fit, from the first. */
bool recall_show(const Recall *recall, const char *call_id, const json_t *hits, int *n_shown,
                 GError **error);
