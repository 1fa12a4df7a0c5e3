/* chain.h - Keeps agents from setting one another going for ever. */
#pragma once

#include "common/db/rows.h"

enum { MAX_CHAIN_DEPTH = 8 };

/* For a run that is about to set something going, named by what ("a schedule"). Gives the depth for
 * the runs that will come of it: 0 if there is no run, since then a person asks. Refuses a chain
 * that is too long, and tells its person once; so call it outside the transaction that it would
 * fail. */
bool chain_depth_after(Db *db, const char *run_id, const char *what, int *depth, GError **error);

/* The same for work that stays under a mission's caps. run has owner_id, chat_id and depth. */
bool chain_extend(Db *db, const PGresult *run, const char *what, int *depth, GError **error);
