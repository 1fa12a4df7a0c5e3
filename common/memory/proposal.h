/* proposal.h - The proposals table: changes to a person's private memories that await their word.
 *
 * Every function needs a transaction.
 */
#pragma once

#include "common/memory/memory.h"

typedef struct {
    const char *owner_id;
    const char *text;       /* of the memory to add; NULL only to remove */
    const json_t *replaces; /* the ids of those to remove, from here on all may be NULL */
    const char *as_of;      /* when they were read */
    const char *reason;
    MemorySource source;
} NewProposal;

/* Fails with APP_ERROR_TOO_MANY if no more may wait beside so many. */
bool proposals_check_room(int64_t n_waiting, GError **error);

/* Tells the person. Sets *is_new to false, and does nothing, if the same is known, waiting or
 * rejected, or if what it replaces has changed. Too many waiting is APP_ERROR_TOO_MANY. */
bool proposal_add(Db *db, const NewProposal *proposal, bool *is_new, GError **error);

bool proposal_accept(Db *db, const char *owner_id, const char *id, GError **error);

/* Keeps only a hash, so that it is not proposed again. */
bool proposal_reject(Db *db, const char *owner_id, const char *id, GError **error);
